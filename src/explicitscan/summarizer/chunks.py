"""Captioning a stretch in chunks."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from explicitscan.media import Media, MediaSource, open_media
from explicitscan.stage import ModelStage
from explicitscan.summarizer.joining import Caption, in_common
from explicitscan.threads import spread, working
from explicitscan.times import Range

#: A window's start, end and score.
Moment = tuple[float, float, float]


class ChunkedSummarizer(ModelStage):
    """A subclass gives `caption`, and may choose its own `pictures`."""

    chunk_seconds: ClassVar[float] = 6.0
    #: A long segment is told by its highest-scoring chunks, so that its summary stays short.
    max_chunks: ClassVar[int] = 4
    frames: ClassVar[int] = 3
    #: Whether several threads may caption one segment at once.
    concurrent: ClassVar[bool] = False

    def caption(self, pictures: Sequence[np.ndarray], violence: float) -> str:
        """One phrase or sentence about some RGB pictures. `violence` is always 0, so that no score can sway it."""
        raise NotImplementedError

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        """What `caption` is shown of a chunk whose best window is `peak`."""
        times = np.linspace(*chunk, 2 * self.frames + 1)[1::2]
        return [frame.rgb() for time in times if (frame := media.frame_at(time))]

    def join(self, captions: Sequence[Caption]) -> str:
        """One text for the chunks' captions, which come in time order."""
        return in_common(captions)

    def summarize(
        self,
        source: MediaSource | Media,
        start: float = 0.0,
        end: float | None = None,
        *,
        moments: Sequence[Moment] = (),
        violent: bool = False,
    ) -> str:
        """Say in one sentence what is seen from `start` to `end`. The result is empty if there is nothing to see.

        Args:
            moments: The start, end and score of each window, to say where to look.
            violent: Has no effect. The captioner is never told what was found.
        """
        with open_media(source) as media, working():
            if end is None:
                end = media.expected_duration or max((frame.time for frame in media.frames(1)), default=start)
            chunks = self._chunks(start, end, moments)
            shown = [(found, score) for chunk, peak, score in chunks if (found := self.pictures(media, chunk, peak))]
            each = spread if self.concurrent else map
            return self.join(list(each(lambda chunk: Caption(self.caption(chunk[0], 0.0), chunk[1]), shown)))

    def _chunks(self, start: float, end: float, moments: Sequence[Moment]) -> list[tuple[Range, Range, float]]:
        count = min(max(math.ceil((end - start) / self.chunk_seconds - 0.25), 1), 1000 if moments else self.max_chunks)
        scored = []
        for left, right in pairwise(np.linspace(start, end, count + 1).tolist()):
            inside = [moment for moment in moments if left <= (moment[0] + moment[1]) / 2 < right]
            *peak, score = max(inside, key=lambda moment: moment[2], default=(left, right, 0.0))
            scored.append(((left, right), (peak[0], peak[1]), score))
        return sorted(sorted(scored, key=lambda chunk: -chunk[2])[: self.max_chunks])
