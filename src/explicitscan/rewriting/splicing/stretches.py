"""Choosing the stretches of a picture track to encode again.

A packet's index is its place in the file, and its rank is its place on screen.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Role(IntEnum):
    PLAIN = 0
    #: A decoder that is started here works, but one that has been decoding something else can't go on from here.
    START = 1
    #: Nothing after this depends on anything before it, except its leading pictures.
    ENTRY = 2
    #: Stored after an entry and shown before it. It depends on pictures before that entry.
    LEADING = 3


class Stretch(NamedTuple):
    """Frames that are encoded again.

    Attributes:
        ranks: Its frames. The packets before `ranks.start` in the file are just those that are shown before it.
        reads: The indexes of the packets that must be decoded to see them.
        entry: The index of the packet at which copying goes on, unless the track ends first.
    """

    ranks: range
    reads: range
    entry: int | None


def find_stretches(
    ranks: Sequence[int], roles: Sequence[Role], changed: Sequence[int], *, whole_groups: bool
) -> list[Stretch]:
    """The shortest stretches that hold every changed frame, and on which no copied frame depends.

    Args:
        ranks: Each packet's rank. The first packet is an entry, and is shown first.
        changed: Ranks, in order.
        whole_groups: Stop copying only at an entry.
    """
    rank, role, count = np.asarray(ranks), np.asarray(roles), len(ranks)
    index_of = np.argsort(rank)
    # A picture depends only on those stored before it, so copying can stop wherever no frame is still owed.
    settled = np.r_[True, np.maximum.accumulate(rank)[:-1] == np.arange(count - 1)]
    exits = np.flatnonzero(settled & (role == Role.ENTRY) if whole_groups else settled)
    entries = _entries(rank, role)
    stops = np.array([*entries, count])
    firsts = exits[np.searchsorted(exits, changed, "right") - 1]
    spans: list[range] = []
    for first, stop in zip(firsts.tolist(), stops[np.searchsorted(stops, changed, "right")].tolist(), strict=True):
        spans.append(range(spans.pop().start if spans and first <= spans[-1].stop else first, stop))

    starts = np.flatnonzero((role == Role.START) | (role == Role.ENTRY))
    stretches = []
    for span in spans:
        reads = range(starts[rank[starts] <= span.start].max(), index_of[span.start : span.stop].max() + 1)
        stretches.append(Stretch(span, reads, entries.get(span.stop)))
    return stretches


def _entries(rank: np.ndarray, role: np.ndarray) -> dict[int, int]:
    """The index of each entry that copying can go on from, by the first rank that is then copied."""
    found = {}
    indexes = np.flatnonzero(role == Role.ENTRY).tolist()
    earliest_from = np.r_[np.minimum.accumulate(rank[::-1])[::-1], len(rank)]
    for index, following in zip(indexes, [*indexes[1:], len(rank)], strict=True):
        leading = role[index:following] == Role.LEADING
        first = index + int(leading.sum())
        # All that is left behind must be shown before all that is copied.
        if min(rank[index:following][~leading].min(), earliest_from[following]) == first:
            found[first] = index
    return found
