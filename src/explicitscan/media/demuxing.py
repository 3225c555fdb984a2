"""One pass through a container's packets, on a player's clock, that goes on after damage."""

import math
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from itertools import chain, count, islice, takewhile
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from explicitscan.media.base import Media
from explicitscan.media.clock import Clock, restarts_clock
from explicitscan.media.damage.framing import Framing
from explicitscan.media.damage.holes import HoleFinder
from explicitscan.media.damage.integrity import SKIPPED, IntegrityCheck
from explicitscan.media.shared_file import SharedFile
from explicitscan.media.video_decoding import TimedPacket
from explicitscan.stopping import check

# A demuxer that gives up looking for its next packet has searched at least this far.
_LEAST_SEARCH = 1 << 15
Demuxed: TypeAlias = "av.Packet[Any] | av.FFmpegError"


def read_packets(
    media: Media,
    container: InputContainer,
    indexes: Collection[int],
    framing: Framing,
    integrity: IntegrityCheck | None,
    limit: int | None = None,
    paused: Callable[[], bool] = lambda: False,
    sequel: Iterable[Demuxed] = (),
) -> Generator[TimedPacket, None, None]:
    """The restamped packets of some streams, among the first `limit`. What can't be read is recorded in `media`.

    Args:
        paused: Whether a live feed has just resumed, so that a leap in its timestamps is real time.
        sequel: What follows the container's own packets.
    """
    clock, holes = Clock(container), HoleFinder(framing)
    # A clock that can restart needs to see every stream.
    watched = [s for s in container.streams if integrity or restarts_clock(container) or s.index in indexes]
    for stream in container.streams:
        if stream not in watched:
            stream.discard = Discard.all
    latest, failure = 0.0, None
    try:
        for packet in islice(chain(demux(container, watched, framing.file), sequel), limit):
            check()
            if isinstance(packet, av.FFmpegError):
                failure = packet
                continue
            after_hole = holes.follows_hole(packet)
            time = clock.restamp(packet, after_hole or paused())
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


def demux(container: InputContainer, streams: Iterable[Stream], file: SharedFile) -> Iterator[Demuxed]:
    """Packets, and errors where they happen. A demuxer that is asked again searches on from where it stopped."""
    for _ in takewhile(lambda tries: tries < file.size // _LEAST_SEARCH + 2, count()):
        try:
            yield from (packet for packet in container.demux(*streams) if packet.size)
        except av.FFmpegError as error:
            yield error
        else:
            return
