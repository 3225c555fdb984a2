"""Finding losses that no decoder complains about: a file cut short, or bytes that the demuxer never delivered."""

import math
from typing import Any

import av
from av.container import InputContainer

from explicitscan.media.base import MODALITIES, Media
from explicitscan.media.clock import declared_duration, restarts_clock
from explicitscan.media.damage.appended import holds_appended_media, holds_further_pages
from explicitscan.media.damage.framing import Framing
from explicitscan.media.shared_file import SharedFile

CUT_SHORT = "the file is cut short"
SKIPPED = "damaged data was skipped"
# Headers and encoder padding disagree with the packets by a few frames in healthy files.
_SLACK_SECONDS = 0.3
_SLACK_BYTES = 1024
# Their demuxers skip damage silently, and their packets lie in time order with little between them.
_RESYNCING = ("matroska,webm", "flv", "live_flv", "nut")
# FFmpeg shows pictures that were joined end to end at 25 a second. Fewer than that can't be sampled as a video.
_LEAST_VIDEO_FRAMES = 25
_BLANK_BYTES = 4096


def record_change(media: Media, file: SharedFile) -> None:
    """Give `media` a gap if its file has changed since it was opened."""
    change = file.change()
    if change == "grown":
        media.lose(media.reached, math.inf, "the file is still being written")
    elif change:
        media.lose(0, math.inf, "the file changed during the scan")


class IntegrityCheck:
    """Watches every packet of one pass through a file."""

    def __init__(self, media: Media, container: InputContainer, file: SharedFile, framing: Framing) -> None:
        self._media, self._container, self._file = media, container, file
        self._framing = framing
        self._resyncs = container.format.name in _RESYNCING
        self._end = 0.0
        self._start_byte = -1
        self._end_byte = self._last_packet = self._read_to = 0
        self._skips: list[float] = []
        self._times: dict[int, float] = {}
        self._counts: dict[int, int] = {}
        self._part, self._shift = container, 0

    def follow(self, part: InputContainer, shift: int) -> None:
        """Packets now come from a container whose positions are `shift` less than the file's."""
        self._part, self._shift = part, shift

    def see(self, packet: "av.Packet[Any]", time: float | None, after_hole: bool) -> None:
        if after_hole:
            self._lose_hole(packet, time)
        self._counts[packet.stream_index] = self._counts.get(packet.stream_index, 0) + 1
        position = None if packet.pos is None else packet.pos + self._shift
        if position is not None and position != self._start_byte:
            skipped = self._start_byte >= 0 and position - self._end_byte > _SLACK_BYTES
            if self._resyncs and skipped and time is not None and time > self._end + 0.05:
                self._media.lose(self._end, time, SKIPPED)
            elif skipped and self._container.format.name == "avi":
                self._skips.append(self._end)
            self._start_byte = self._end_byte = position
            self._last_packet = max(self._last_packet, position)
        self._end_byte += packet.size
        self._read_to = max(self._read_to, self._end_byte)
        if time is not None:
            self._times[packet.stream_index] = time
            self._end = max(self._end, time + float((packet.duration or 0) * packet.time_base))

    def finish(self) -> None:
        end = max(self._end, self._media.reached)
        declared = self._declared()
        ends_early = declared is not None and end < declared - _SLACK_SECONDS
        # AVI's time is a count of its packets, so a hole leaves no jump. It shows only in an early end.
        for time in self._skips if ends_early else ():
            self._media.lose(time - _SLACK_SECONDS, time, SKIPPED)
        ruined_start, ruined_end = self._framing.ruined_ends()
        if ruined_start:
            self._media.lose(0, 0, SKIPPED)
        self._look_for_more_media()
        blank_end = declared is None and self._ends_blank()
        if ruined_end or blank_end or self._misses_bytes() or (ends_early and not self._holds_last_frame()):
            self._media.expected_duration = declared
            self._media.lose(max(0.0, min(end, (declared or math.inf) - 0.1)), math.inf, CUT_SHORT)
        else:
            self.look_for_new_streams(end)

    def look_for_new_streams(self, time: float) -> None:
        if self._framing.stream_ids() - {stream.id for stream in self._container.streams}:
            cause = "the file goes on with streams that its start doesn't announce"
            self._media.lose(time, math.inf, cause, lasting=True)

    def _lose_hole(self, packet: "av.Packet[Any]", time: float | None) -> None:
        kind = packet.stream.type  # type: ignore[union-attr]
        start = self._times.get(packet.stream_index, 0.0)
        self._media.lose(start, self._end if time is None else time, SKIPPED, MODALITIES[kind])
        if kind == "video" and not packet.is_keyframe:
            # It builds on frames that are gone, which a decoder may not notice.
            packet.is_corrupt = True

    def _look_for_more_media(self) -> None:
        format, beyond = self._container.format.name, len(self._container.streams)
        joined = (self._media.still or format == "mjpeg") and 1 < self._counts.get(0, 0) < _LEAST_VIDEO_FRAMES
        if holds_appended_media(self._file, format, self._last_packet):
            cause = "more media is appended to the file, and is not examined"
            self._media.lose(0, math.inf, cause, "all", beyond, lasting=True)
        elif joined or holds_further_pages(self._file, format):
            cause = "the image holds further pictures, which are not examined"
            self._media.lose(0, math.inf, cause, "picture", beyond, lasting=True)

    def _ends_blank(self) -> bool:
        """Whether the file ends in space that was set aside, as by a download, and never filled."""
        size = self._file.size
        unread = size - self._read_to > max(_BLANK_BYTES, size // 50)
        return unread and not any(self._file.read_at(size - _BLANK_BYTES, _BLANK_BYTES))

    def _declared(self) -> float | None:
        container = self._container
        if container.format.name == "avi" and container.streams.video:
            # FFmpeg scales the duration of a short AVI to its size, but keeps the frame count.
            video = container.streams.video[0]
            return float(video.frames * video.time_base) or None
        return None if restarts_clock(container) else declared_duration(container)

    def _holds_last_frame(self) -> bool:
        """Whether an index accounts for every packet, so that a longer duration is only a held frame."""
        streams = [s for s in self._container.streams if s.type in ("video", "audio")]
        return all(0 < stream.frames <= self._counts.get(stream.index, 0) for stream in streams)

    def _misses_bytes(self) -> bool:
        """Whether the file's own structure shows that its end is missing."""
        name, size = self._container.format.name, self._file.size
        if name in ("wav", "avi") and (start := self._file.read_at(0, 8)).startswith(b"RIFF"):
            # Writers that stream leave a huge placeholder here.
            return size + 8 < int.from_bytes(start[4:], "little") < 0x7FFF0000
        if name == "mpegts":
            return all(size % unit for unit in (188, 192, 204))
        if name.startswith("mov"):
            indexes = (stream.index_entries for stream in self._part.streams)
            return any(len(index) and self._shift + index[-1].pos + index[-1].size > size for index in indexes)
        return False
