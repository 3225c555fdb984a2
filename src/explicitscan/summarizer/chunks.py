"""Captioning a stretch in chunks, and joining the captions without repeats."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from explicitscan.media import Media, MediaSource, open_media
from explicitscan.stage import ModelStage
from explicitscan.times import Range

#: A window's start, end and score.
Moment = tuple[float, float, float]
_FILLER = frozenset(("a", "an", "the", "is", "are", "in", "on", "of", "and", "with", "to", "at", "his", "her", "their"))


class ChunkedSummarizer(ModelStage):
    """A subclass gives `caption`, and may choose its own `pictures`."""

    chunk_seconds: ClassVar[float] = 6.0
    #: A long segment is told by its highest-scoring chunks, so that its summary stays short.
    max_chunks: ClassVar[int] = 4
    frames: ClassVar[int] = 3

    def caption(self, pictures: Sequence[np.ndarray], violence: float) -> str:
        """One sentence about some RGB pictures, and how sure a head is, from 0 to 1, that they show violence."""
        raise NotImplementedError

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        """What `caption` is shown of a chunk whose best window is `peak`."""
        times = np.linspace(*chunk, 2 * self.frames + 1)[1::2]
        return [frame.rgb() for time in times if (frame := media.frame_at(time))]

    def summarize(
        self,
        source: MediaSource | Media,
        start: float = 0.0,
        end: float | None = None,
        *,
        moments: Sequence[Moment] = (),
        violent: bool = False,
    ) -> str:
        """Say in English what is seen from `start` to `end`. The result is empty if there is no picture.

        Args:
            moments: The start, end and score of each window, to say where to look.
            violent: Whether those scores say how surely the picture shows violence of some kind.
        """
        with open_media(source) as media:
            if end is None:
                end = media.expected_duration or max((frame.time for frame in media.frames(1)), default=start)
            return join_captions(
                self.caption(pictures, score * violent)
                for chunk, peak, score in self._chunks(start, end, moments)
                if (pictures := self.pictures(media, chunk, peak))
            )

    def _chunks(self, start: float, end: float, moments: Sequence[Moment]) -> list[tuple[Range, Range, float]]:
        count = min(max(math.ceil((end - start) / self.chunk_seconds - 0.25), 1), 1000 if moments else self.max_chunks)
        scored = []
        for left, right in pairwise(np.linspace(start, end, count + 1).tolist()):
            inside = [moment for moment in moments if left <= (moment[0] + moment[1]) / 2 < right]
            *peak, score = max(inside, key=lambda moment: moment[2], default=(left, right, 0.0))
            scored.append(((left, right), (peak[0], peak[1]), score))
        return sorted(sorted(scored, key=lambda chunk: -chunk[2])[: self.max_chunks])


def join_captions(captions: Iterable[str]) -> str:
    """Captions as sentences, less any that mostly repeats an earlier one."""
    sentences: list[str] = []
    said: list[set[str]] = []
    for caption in captions:
        words = set(re.findall(r"\w+", caption.lower())) - _FILLER
        if words and all(len(words & earlier) < 0.7 * len(words) for earlier in said):
            text = " ".join(caption.split()).rstrip(".,;: ")
            sentences.append(text[0].upper() + text[1:] + "." * (text[-1] not in "!?"))
            said.append(words)
    return " ".join(sentences)
