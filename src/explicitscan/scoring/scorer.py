"""A pipeline's heads, each in turn: the one path from encoded windows to scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from explicitscan.errors import ModelError
from explicitscan.features import Features
from explicitscan.features.batch import collate
from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.features.extraction import SecondLook
from explicitscan.fusion.base import NOTHING
from explicitscan.scoring.head import Head, Output

_WINDOWS_A_BATCH = 512


def heads_for(heads: Sequence[Head], categories: Collection[str]) -> list[Head]:
    """The heads whose answers reach any of `categories`."""
    needed, wanted = [], set(categories)
    for head in reversed(heads):
        if wanted.intersection(head.categories):
            needed.append(head)
            wanted = wanted.difference(head.categories) | head.builds_on
    return needed[::-1]


def outputs_of(heads: Sequence[Head]) -> dict[str, Output]:
    """Each category's output, from the last head that has it."""
    return {output.name: output for head in heads for output in head.outputs}


def step_of(heads: Sequence[Head]) -> float | None:
    """The length of the parts in which some heads score a window, or None if they score it whole."""
    return min((head.step for head in heads if head.step), default=None)


@dataclass(frozen=True)
class Batch:
    """Some excerpts as features. Each has its rows once for every sound track, since any track may hold the event.

    Attributes:
        owners: Each row's window, counted through all the excerpts.
        sources: Each row's excerpt.
    """

    excerpts: Sequence[Excerpt]
    features: Features
    owners: Tensor
    sources: Tensor

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt], dims: dict[str, int]) -> "Batch":
        clips, rows, first = [], [], 0
        for index, excerpt in enumerate(excerpts):
            stop = first + len(excerpt.windows)
            for track in range(max(1, *(len(window.sound) for window in excerpt.windows))):
                clips.append((excerpt.windows, track))
                rows += [(window, index) for window in range(first, stop)]
            first = stop
        owners, sources = torch.tensor(rows).T
        return cls(excerpts, collate(clips, dims), owners, sources)

    def by_window(self, rows: Tensor) -> list[Tensor]:
        """For each excerpt, the `(windows, categories)` logits inside it: the highest among each window's tracks."""
        sizes = [len(excerpt.windows) for excerpt in self.excerpts]
        if len(rows) > sum(sizes):
            floor = rows.new_full((sum(sizes), rows.shape[1]), NOTHING)
            rows = floor.scatter_reduce(0, self.owners[:, None].expand_as(rows), rows, "amax", include_self=False)
        return [part[x.first : x.stop] for x, part in zip(self.excerpts, rows.split(sizes), strict=True)]


class Scorer:
    """Maps timed runs of windows to the logits of some categories.

    Attributes:
        heads: Those that the categories need.
        reach: How many windows on each side can change a window's score.
        dims: The streams that must be encoded, and their tokens' lengths.
    """

    def __init__(self, heads: Sequence[Head], categories: Collection[str]) -> None:
        self.heads = heads_for(heads, categories)
        self.categories = [name for name in categories if name in outputs_of(self.heads)]
        self.reach = sum(head.fusion.context for head in self.heads)
        self.dims = {name: head.fusion.dims[name] for head in self.heads for name in head.encoded}
        self._first_looks = {
            head: Scorer(self.heads[:index], head.second_look)
            for index, head in enumerate(self.heads)
            if head.second_look
        }

    @property
    def second_looks(self) -> list[SecondLook]:
        """The streams that an extractor need compute only for candidates."""
        everywhere = {name for head in self.heads if not head.second_look for name in head.encoded}
        return [(set(head.encoded) - everywhere, partial(self._candidates, head)) for head in self._first_looks]

    def _candidates(self, head: Head, windows: Sequence[Encoded]) -> list[bool]:
        # Neighbours and speech aren't known yet when a window's frames are let go.
        first = self._first_looks[head]
        alone = first.logits([Excerpt.of([replace(window, speech=[])]) for window in windows])
        floors = torch.tensor([head.second_look[name] for name in first.categories])
        return (torch.cat(alone).sigmoid() >= floors).any(1).tolist()

    @torch.no_grad()
    def rows(self, batch: Batch) -> dict[str, Tensor]:
        """The logit of every row, in each category that any of the heads gives."""
        answers: dict[str, Tensor] = {}
        for head in self.heads:
            candidates = None
            if head.second_look:
                windows = [window for excerpt in batch.excerpts for window in excerpt.windows]
                candidates = torch.tensor(self._candidates(head, windows))[batch.owners]
            logits = head.answer(batch.features, answers, candidates)
            if logits.isnan().any():
                raise ModelError(f"{type(head.fusion).__name__} gave NaN. Does it divide by a count of zero tokens?")
            answers.update(zip(head.categories, logits.T, strict=True))
        return answers

    def logits(self, excerpts: Sequence[Excerpt]) -> list[Tensor]:
        """`(windows, categories)` for the inside of each excerpt, which should have `reach` windows of context."""
        if not self.categories:
            return [torch.zeros(len(excerpt.inside), 0) for excerpt in excerpts]
        # A long excerpt is scored in overlapping pieces, which bounds memory.
        pieces = [
            (index, Excerpt.of(x.windows, first, min(first + _WINDOWS_A_BATCH, x.stop), self.reach))
            for index, x in enumerate(excerpts)
            for first in range(x.first, x.stop, _WINDOWS_A_BATCH)
        ]
        groups: list[list[tuple[int, Excerpt]]] = []
        size = _WINDOWS_A_BATCH
        for index, piece in pieces:
            if size >= _WINDOWS_A_BATCH:
                groups.append([])
                size = 0
            groups[-1].append((index, piece))
            size += len(piece.windows)
        found: list[list[Tensor]] = [[] for _ in excerpts]
        for group in groups:
            batch = Batch.of([piece for _, piece in group], self.dims)
            answers = self.rows(batch)
            parts = batch.by_window(torch.stack([answers[name] for name in self.categories], 1))
            for (index, _), part in zip(group, parts, strict=True):
                found[index].append(part)
        return [torch.cat(parts) for parts in found]
