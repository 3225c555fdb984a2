"""Finding losses that no decoder complains about: a file cut short, or bytes that the demuxer skipped."""

import math
from typing import Any

import av
from av.container import InputContainer

from explicitscan.media.base import Media
from explicitscan.media.clock import declared_duration, restarts_clock
from explicitscan.media.container import SharedFile

CUT_SHORT = "the file is cut short"
# Headers and encoder padding disagree with the packets by a few frames in healthy files.
_SLACK_SECONDS = 0.3
_SLACK_BYTES = 1024
# Their demuxers skip damage silently, and their packets lie in time order with little between them.
_RESYNCING = ("matroska,webm", "flv", "live_flv")


class IntegrityCheck:
    """Watches every packet of one pass through a file."""

    def __init__(self, media: Media, container: InputContainer, file: SharedFile) -> None:
        self._media, self._container, self._file = media, container, file
        self._resyncs = container.format.name in _RESYNCING
        self._end = 0.0
        self._start_byte = -1
        self._end_byte = 0
        self._counts: dict[int, int] = {}

    def see(self, packet: "av.Packet[Any]", time: float | None) -> None:
        self._counts[packet.stream_index] = self._counts.get(packet.stream_index, 0) + 1
        position = packet.pos
        if position is not None and position != self._start_byte:
            skipped = self._start_byte >= 0 and position - self._end_byte > _SLACK_BYTES
            if self._resyncs and skipped and time is not None and time > self._end + 0.05:
                self._media.lose(self._end, time, "damaged data was skipped")
            self._start_byte = self._end_byte = position
        self._end_byte += packet.size
        if time is not None:
            self._end = max(self._end, time + float((packet.duration or 0) * packet.time_base))

    def finish(self) -> None:
        end = max(self._end, self._media.reached)
        declared = self._declared()
        ends_early = declared is not None and end < declared - _SLACK_SECONDS
        if self._misses_bytes() or (ends_early and not self._holds_last_frame()):
            self._media.expected_duration = declared
            self._media.lose(max(0.0, min(end, (declared or math.inf) - 0.1)), math.inf, CUT_SHORT)
        elif self._container.format.name == "mpegts" and self._end_byte < 0.9 * self._file.size - 100_000:
            self._media.lose(end, math.inf, "the file goes on with streams that its start doesn't announce")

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
        if name == "gif":
            return b"\x00;" not in self._file.read_at(max(size - 32, 0), 32).rstrip(b"\x00\r\n")[-2:]
        if name == "mpegts":
            return all(size % unit for unit in (188, 192, 204))
        if name.startswith("mov"):
            indexes = (stream.index_entries for stream in self._container.streams)
            return any(len(index) and index[-1].pos + index[-1].size > size for index in indexes)
        return False
