"""Scoring a source's windows as they arrive."""

from collections.abc import Sequence
from dataclasses import dataclass

from explicitscan.features.encoded import Encoded, Excerpt
from explicitscan.scoring.scorer import Scorer


@dataclass(frozen=True)
class Scored:
    """One window among the neighbours that its scores rest on."""

    excerpt: Excerpt
    scores: dict[str, float]

    @property
    def window(self) -> Encoded:
        return self.excerpt.inside[0]


def score_excerpt(scorer: Scorer, excerpt: Excerpt) -> list[Scored]:
    """Each window inside an excerpt, with its scores as a report gives them."""
    if not excerpt.inside:
        return []
    (logits,) = scorer.logits([excerpt])
    return [
        Scored(
            Excerpt.of(excerpt.windows, index, index + 1, scorer.reach),
            {name: round(score, 4) for name, score in zip(scorer.categories, row, strict=True)},
        )
        for index, row in enumerate(logits.sigmoid().tolist(), excerpt.first)
    ]


class Follower:
    """Holds each window back until its context has come, so that its scores are those of the whole source at once."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._windows: list[Encoded] = []
        self._done = 0

    def feed(self, windows: Sequence[Encoded], live: bool = False) -> list[Scored]:
        """A live window can't wait, so its context is only what has come."""
        self._windows += windows
        return self._score_until(max(len(self._windows) - (0 if live else self._scorer.reach), self._done))

    def finish(self) -> list[Scored]:
        return self._score_until(len(self._windows))

    def _score_until(self, stop: int) -> list[Scored]:
        scored = score_excerpt(self._scorer, Excerpt(self._windows, self._done, stop))
        forgotten = max(stop - self._scorer.reach, 0)
        self._windows, self._done = self._windows[forgotten:], stop - forgotten
        return scored
