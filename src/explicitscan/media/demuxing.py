"""One pass through a container's packets, on a player's clock, that goes on after damage."""

import math
from collections.abc import Collection, Generator, Iterator
from itertools import islice
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from explicitscan.media.base import Media
from explicitscan.media.clock import Clock, restarts_clock
from explicitscan.media.damage.framing import Framing
from explicitscan.media.damage.holes import HoleFinder
from explicitscan.media.damage.integrity import SKIPPED, IntegrityCheck
from explicitscan.media.video_decoding import TimedPacket

# A demuxer that gives up looking for its next packet has searched at least this far.
_LEAST_SEARCH = 1 << 15


def read_packets(
    media: Media,
    container: InputContainer,
    indexes: Collection[int],
    framing: Framing,
    integrity: IntegrityCheck | None,
    limit: int | None = None,
) -> Generator[TimedPacket, None, None]:
    """The restamped packets of some streams, among the first `limit`. What can't be read is recorded in `media`."""
    clock, holes = Clock(container), HoleFinder(framing)
    # A clock that can restart needs to see every stream.
    watched = [s for s in container.streams if integrity or restarts_clock(container) or s.index in indexes]
    for stream in container.streams:
        if stream not in watched:
            stream.discard = Discard.all
    latest, failure = 0.0, None
    try:
        for packet in islice(_demux(container, watched), limit):
            if isinstance(packet, av.FFmpegError):
                failure = packet
                continue
            after_hole = holes.follows_hole(packet)
            time = clock.restamp(packet, after_hole)
            # What a demuxer held back comes out after its failure, and doesn't show that reading went on.
            if failure and time is not None and time > latest + 0.5:
                media.lose(latest, time, SKIPPED)
                failure = None
            latest = latest if failure else time or latest
            if integrity:
                integrity.see(packet, time, after_hole)
            if packet.stream_index in indexes:
                yield packet, time
        if failure:
            raise failure
        if integrity:
            integrity.finish()
    except (av.FFmpegError, OSError) as error:
        media.lose(latest, math.inf, f"the rest can't be read ({error.strerror or error})")


def _demux(container: InputContainer, streams: list[Stream]) -> Iterator["av.Packet[Any] | av.FFmpegError"]:
    """Packets, and errors where they happen. A demuxer that is asked again searches on from where it stopped."""
    for _ in range((container.size or 0) // _LEAST_SEARCH + 2):
        try:
            yield from (packet for packet in container.demux(*streams) if packet.size)
        except av.FFmpegError as error:
            yield error
        else:
            return
