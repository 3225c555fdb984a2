"""Packet timestamps become the times that a player shows."""

import math
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

_STEP_BACK = 1.0
_LEAP = 10.0


def restarts_clock(container: InputContainer) -> bool:
    """Whether the format lets timestamps start again, as joined transport streams do."""
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def declared_duration(container: InputContainer) -> float | None:
    """The length in the header, unless it is only a guess from the bit rate."""
    if not container.duration or container.duration < 0 or container.duration_estimation_method == "bitrate":
        return None
    # A recorder that writes to a pipe can only put a huge placeholder here.
    if container.format.name == "wav" and (container.size or 0) <= 0:
        return None
    seconds = container.duration / av.time_base
    # These count from timestamp zero rather than from the first packet.
    if container.format.name.startswith(("matroska", "nut", "asf")):
        seconds -= max(container.start_time or 0, 0) / av.time_base
    return max(seconds, 0.0)


@dataclass
class _Track:
    unit: float
    offset: float
    expected: float | None = None


class Clock:
    """Restamps packets, in file order, to count from the start of the file and never restart."""

    def __init__(self, container: InputContainer) -> None:
        self._newest_offset = self._first_offset = -(container.start_time or 0) / av.time_base
        self._restarts = restarts_clock(container)
        self._declared = declared_duration(container)
        self._tracks: dict[int, _Track] = {}
        self._latest = 0.0

    def restamp(self, packet: "av.Packet[Any]", after_hole: bool = False) -> float | None:
        """Shift the packet's timestamps in place, and return when it is shown, if it says.

        Time goes on through a hole, so a leap after one is kept.
        """
        stamp = packet.dts if packet.dts is not None else packet.pts
        if stamp is None or not packet.time_base:
            return None
        track = self._tracks.get(packet.stream_index)
        if track is None:
            offset = self._newest_offset if self._restarts else self._first_offset
            track = self._tracks[packet.stream_index] = _Track(float(packet.time_base), offset)
        raw = stamp * track.unit
        if packet.stream is not None and packet.stream.type in ("video", "audio"):
            time = raw + track.offset
            bridged = after_hole and self._latest < time < (self._declared or math.inf) + _LEAP
            if track.expected is not None and not bridged and self._breaks(time, track.expected):
                # The first stream across a break sets the offset and the others follow, so that they stay in step.
                if not -_STEP_BACK < raw + self._newest_offset - track.expected < _LEAP:
                    self._newest_offset = (self._latest if self._restarts else track.expected) - raw
                track.offset = self._newest_offset
            track.expected = raw + track.offset + min(max(packet.duration or 0, 0) * track.unit, _STEP_BACK / 2)
            self._latest = max(self._latest, track.expected)
        elif self._restarts:
            track.offset = self._newest_offset

        shift = round(track.offset / track.unit)
        if packet.dts is not None:
            packet.dts = _clamp(packet.dts + shift)
        if packet.pts is not None:
            packet.pts = _clamp(packet.pts + shift)
        return (packet.pts if packet.pts is not None else stamp + shift) * track.unit

    def _breaks(self, time: float, expected: float) -> bool:
        if time < expected - _STEP_BACK:
            return True
        if time < expected + _LEAP:
            return False
        if self._restarts:
            # One stream may pause while the others go on.
            return time > self._latest + _LEAP
        return self._declared is not None and time > self._declared + _LEAP


def _clamp(stamp: int) -> int:
    return max(-(1 << 62), min(stamp, 1 << 62))
