"""Finding the stretches of a stream that went missing between two of its packets."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import av

from explicitscan.media.damage.framing import Framing


@dataclass
class _Track:
    due: float | None = None
    # A frame can straddle two of the container's packets, so a jump in time may show one packet late.
    positions: deque[int] = field(default_factory=lambda: deque(maxlen=2))


class HoleFinder:
    """Sees each picture and sound packet of one pass, before it is restamped.

    A jump in time alone may be a variable frame rate or a join, and broken framing alone may be padding.
    """

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._tracks: dict[int, _Track] = {}

    def follows_hole(self, packet: "av.Packet[Any]") -> bool:
        stream = packet.stream
        if type(self._framing) is Framing or stream is None or stream.type not in ("video", "audio"):
            return False
        track = self._tracks.get(stream.index) or self._tracks.setdefault(stream.index, _Track())
        if packet.is_corrupt and self._is_at_join(packet, track):
            # FFmpeg takes the counters' fresh start for damage.
            packet.is_corrupt = False
        stamp = packet.dts if packet.dts is not None else packet.pts
        length = packet.duration or 0
        jumped = stamp is not None and track.due is not None and stamp > track.due + length / 2
        if stamp is not None:
            track.due = stamp + length
        position, earlier = packet.pos, tuple(track.positions)
        if position is not None and position not in earlier:
            track.positions.append(position)
            if earlier and self._framing.torn(stream.id, earlier[-1], position):
                return True
        return jumped and bool(earlier) and self._framing.suspect(earlier[0], track.positions[-1])

    def _is_at_join(self, packet: "av.Packet[Any]", track: _Track) -> bool:
        start = packet.pos if packet.pos is not None else max(track.positions, default=0)
        return self._framing.clean_join(start, start + packet.size)
