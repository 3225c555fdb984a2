"""Gathering one file's cues from all its subtitles, and recording those that can't be read."""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pysubs2 import SSAEvent

from explicitscan.errors import MediaError
from explicitscan.media.base import Media
from explicitscan.media.subtitles.cea608 import decode_captions, holds_708_text
from explicitscan.media.subtitles.events import decode_events, to_cue
from explicitscan.media.subtitles.files import MAX_SUBTITLE_BYTES, read_sidecar
from explicitscan.media.subtitles.rolling import unroll
from explicitscan.media.video_decoding import TimedPacket
from explicitscan.results import Utterance


class CueCollector:
    """Each track is unrolled on its own, since one track's lines never carry over into another's."""

    def __init__(self, media: Media) -> None:
        self._media = media
        self._events: list[SSAEvent] = []
        self._embedded_bytes = 0

    def cues(self) -> list[Utterance]:
        return sorted(set(filter(None, map(to_cue, self._events))), key=lambda cue: (cue.start, cue.end, cue.text))

    def add_sidecar(self, path: Path, frame_rate: float | None) -> None:
        try:
            subtitles, unread = read_sidecar(path, frame_rate)
        except MediaError as error:
            self._lose(str(error), lasting=not isinstance(error.__cause__, OSError))
            return
        self._events += unroll(subtitles.events)
        if unread:
            self._lose(f"{unread} of the cues in the subtitle file {path.name} can't be read")

    def add_tracks(self, packets: Iterable[TimedPacket]) -> None:
        tracks: defaultdict[int, list[SSAEvent]] = defaultdict(list)
        captions: defaultdict[int, list[tuple[float, bytes]]] = defaultdict(list)
        for packet, time in packets:
            codec = packet.stream.cctx.codec  # type: ignore[union-attr]
            if codec.canonical_name == "eia_608":
                captions[packet.stream_index].append((time or 0.0, bytes(packet)))
                continue
            try:
                tracks[packet.stream_index] += decode_events(packet, time or 0.0)
            except MediaError as error:
                # Pictures will never be read, whether or not they are damaged too.
                self._lose(str(error), lasting=bool(codec.bitmap_sub) or error.__cause__ is None)
                continue
            if not self._fits(packet.size, time or 0.0):
                break
        for events in tracks.values():
            self._events += unroll(events)
        for data in captions.values():
            self.add_captions(data)

    def add_captions(self, data: Iterable[tuple[float, bytes]], whole: bool = True) -> bool:
        """Add closed captions, as timed groups of ATSC A/53, and say whether they held any words.

        Args:
            whole: Whether there is enough to tell that the analogue captions are missing.
        """
        analogue, digital = [], False
        for time, groups in data:
            digital = digital or holds_708_text(groups)
            # Broadcasts pad every frame, so only what says something is kept.
            trios = (groups[at : at + 3] for at in range(0, len(groups) - 2, 3))
            if said := b"".join(trio for trio in trios if trio[0] & 6 == 4 and (trio[1] | trio[2]) & 0x7F):
                analogue.append((time, said))
                if not self._fits(len(said), time):
                    break
        events = decode_captions(sorted(analogue, key=lambda timed: timed[0]))
        self._events += events
        # Where there are both, they say the same.
        if whole and digital and not events:
            self._lose("the closed captions are CEA-708 alone, which is not read")
        return bool(events)

    def _fits(self, size: int, time: float) -> bool:
        self._embedded_bytes += size
        if self._embedded_bytes > MAX_SUBTITLE_BYTES:
            self._lose(f"the embedded subtitles are over the limit of {MAX_SUBTITLE_BYTES >> 20} MiB", time)
        return self._embedded_bytes <= MAX_SUBTITLE_BYTES

    def _lose(self, cause: str, start: float = 0.0, *, lasting: bool = True) -> None:
        self._media.lose(start, math.inf, cause, "subtitles", lasting=lasting)
