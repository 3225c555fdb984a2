"""One pass over one source."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from explicitscan.media import Media
from explicitscan.pipeline import storage
from explicitscan.pipeline.parts import Parts
from explicitscan.policy import Policy
from explicitscan.progress import Callback
from explicitscan.rating import rate
from explicitscan.report import Report, Segment, Source
from explicitscan.scoring.following import Follower, Scored
from explicitscan.summarizer.describing import Describer
from explicitscan.version import __version__

# How many seconds of the source speech may wait to be batched.
_EARLY_ANSWERS, _THROUGHPUT = 30.0, 120.0


class Scan:
    """Windows are encoded, scored and joined into segments a few at a time, so memory doesn't follow length.

    Args:
        stop: True stops at the first violent segment, and a policy once its answer can't get stricter.
    """

    def __init__(self, pipe: Parts, summarize: bool, stop: bool | Policy = False) -> None:
        self._pipe, self._records, self._summarize, self._stop = pipe, pipe.records, summarize, stop
        self._detector = pipe.detector()
        self._describer = None
        if summarize:
            self._describer = Describer(pipe.summarizer, pipe.heads, pipe.streams, self._records, pipe.uncalibrated)
        self._found: list[Segment] = []

    def segments(self, media: Media, *, eager: bool = False, advance: Callback | None = None) -> Iterator[Segment]:
        """Each segment once it is final. `eager` answers sooner, at some cost in speed."""
        scorer, follower = self._detector.scorer, Follower(self._detector.scorer)
        batches = self._pipe.extractor.run(
            media,
            scorer.dims,
            listen=self._detector.listens,
            patience=_EARLY_ANSWERS if eager or self._stop else _THROUGHPUT,
            looks=scorer.second_looks,
            is_checked=self._is_checked,
        )
        with closing(batches):
            for windows in batches:
                final = self._detect(follower.feed(windows))
                yield from self._finish(final, media)
                if advance:
                    advance(windows[-1].end, media.expected_duration)
                if self._stop and media.reached > windows[-1].end + 0.01 and self._has_seen_enough(media, bool(final)):
                    # Windows that still wait for their context are left unscored, not scored without it.
                    cause = "the first violent segment" if self._stop is True else "a point that settled the policy"
                    media.lose(self._detector.timeline.ends[-1], math.inf, f"the scan stopped at {cause}", lasting=True)
                    break
            else:
                yield from self._finish(self._detect(follower.finish()), media)
        yield from self._finish(self._detector.pending(), media)

    def report(self, media: Media) -> Report:
        """The report, once `segments` has ended."""
        return replace(self._report_of(self._found, media, media.describe()), models=self._models())

    def _is_checked(self, language: str) -> bool:
        """A scan that uses no word list has no need of one."""
        return language in self._pipe.profanity.languages or all(record.scored for record in self._records.values())

    def _detect(self, scored: Sequence[Scored]) -> list[Segment]:
        if self._describer:
            self._describer.watch(scored)
        return self._detector.feed(scored)

    def _finish(self, segments: Sequence[Segment], media: Media) -> Iterator[Segment]:
        for segment in segments:
            if self._describer:
                segment = self._describer.describe(segment, media, self._detector.timeline)
            self._found.append(segment)
            yield segment

    def _has_seen_enough(self, media: Media, news: bool) -> bool:
        pending = self._detector.pending()
        if not (news or pending):
            return False
        segments = [*self._found, *pending]
        if isinstance(self._stop, Policy):
            return self._stop.is_settled(self._report_of(segments, media, Source(None, None, media.reached)))
        return any(self._records[name].violent for segment in segments for name in segment.categories)

    def _report_of(self, found: Sequence[Segment], media: Media, source: Source) -> Report:
        pipe, timeline, gaps = self._pipe, self._detector.timeline, media.gaps
        segments = sorted(found, key=lambda segment: (segment.start, segment.end))
        return Report(
            source=source,
            segments=segments,
            rating=rate(segments, pipe.rating, complete=not gaps, checked=pipe.categories, records=self._records),
            timeline=timeline.build(pipe.categories, segments),
            transcript=sorted(timeline.transcript, key=lambda utterance: utterance.start),
            checked=list(pipe.categories),
            gaps=gaps,
            notes=media.notes,
            models={},
            thresholds=dict(pipe.thresholds),
            uncalibrated=pipe.uncalibrated,
            records=self._records,
            words=pipe.profanity.custom_words,
        )

    def _models(self) -> dict[str, str]:
        stages = {
            role: f"{'@'.join(filter(None, [stage.signature()['model'], stage.revision]))} ({stage.compute})"
            for role, stage in self._pipe.stages_in_use(self._summarize).items()
        }
        return {
            "explicitscan": __version__,
            **stages,
            "heads": ", ".join(f"{type(head.fusion).__name__} {head.digest}" for head in self._detector.scorer.heads),
            "settings": storage.fingerprint(self._pipe, self._summarize, self._stop),
        }
