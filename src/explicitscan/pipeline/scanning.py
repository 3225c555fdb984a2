"""One pass over one source."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from explicitscan.media import Media
from explicitscan.media.live.recent import RecentFrames
from explicitscan.pipeline import heap, storage
from explicitscan.pipeline.live import Announcer
from explicitscan.pipeline.parts import Parts
from explicitscan.policy import Policy
from explicitscan.progress import Callback
from explicitscan.rating import rate
from explicitscan.report import Report, Segment, Source
from explicitscan.scoring.following import Follower, Scored
from explicitscan.stopping import StoppedError
from explicitscan.summarizer.describing import Describer
from explicitscan.timing import timing
from explicitscan.version import __version__

# How many seconds of the source speech may wait to be batched.
_EARLY_ANSWERS, _THROUGHPUT = 30.0, 120.0
# A stream forgets its timeline at the first quiet moment after so many windows, and at any moment after the second.
_REMEMBERED, _MOST_REMEMBERED = 120, 3600


class Scan:
    """Windows are encoded, scored and joined into segments a few at a time, so memory doesn't follow length.

    Args:
        stop: True stops at the first violent segment, and a policy once its answer can't get stricter.
        streaming: Answer sooner, at some cost in speed, and keep nothing for a report.
    """

    def __init__(self, pipe: Parts, summarize: bool, stop: bool | Policy = False, streaming: bool = False) -> None:
        self._pipe, self._records, self._summarize, self._stop = pipe, pipe.records, summarize, stop
        self._detector, self._streaming = pipe.detector(), streaming
        self._describer = None
        if summarize:
            self._describer = Describer(pipe.summarizer, pipe.heads, pipe.streams, self._records, pipe.uncalibrated)
        self._announcer = Announcer(self._detector, self._describer, lambda: pipe.load_models(summarize))
        self._found: list[Segment] = []
        self._reached = 0.0
        self._interrupted = False

    def steps(self, media: Media, advance: Callback | None = None) -> Generator[Segment | None, None, None]:
        """Each segment once it is final, and None after each group of windows."""
        if self._interrupted:
            return
        scorer, follower = self._detector.scorer, Follower(self._detector.scorer)
        recent = RecentFrames(media.name) if media.arriving and self._describer else None
        pictures, early = recent or media, self._streaming or self._stop
        try:
            batches = self._pipe.extractor.run(
                media,
                scorer.dims,
                listen=self._detector.listens,
                patience=_EARLY_ANSWERS if early else _THROUGHPUT,
                flagged=self._detector.would_flag if early else None,
                looks=scorer.second_looks,
                is_checked=self._is_checked,
                keep=recent.add if recent else None,
            )
            with closing(batches):
                for windows in batches:
                    live = media.live
                    with timing("scoring"):
                        final = self._detect(follower.feed(windows, live))
                    if live:
                        yield from self._announcer.step(final, pictures, media.reached)
                    else:
                        yield from self._finish(final, pictures)
                    yield from self._forget(pictures) if self._streaming else ()
                    heap.trim()
                    yield None
                    if advance:
                        advance(windows[-1].end, media.expected_duration)
                    if self._stop and media.reached > windows[-1].end + 0.01 and self._has_seen_enough(media, final):
                        batches.close()
                        # Windows that still wait for their context are left unscored, not scored without it.
                        cause = "the first violent segment" if self._stop is True else "a point that settled the policy"
                        media.end_at(self._reached, f"the scan stopped at {cause}", lasting=True)
                        break
                else:
                    yield from self._finish(self._detect(follower.finish()), pictures)
        except StoppedError as error:
            yield from self._finish(self._detect(follower.finish()), pictures)
            self.interrupt(media, error)
        yield from self._finish(self._detector.pending(), pictures)

    def interrupt(self, media: Media, error: StoppedError) -> None:
        """Record that the rest was not examined."""
        self._interrupted = True
        media.end_at(self._reached, str(error))

    def recheck(self, media: Media) -> None:
        """Look for any change to the source, once `steps` has ended."""
        try:
            if not self._interrupted:
                media.recheck()
        except StoppedError as error:
            self.interrupt(media, error)

    def report(self, media: Media) -> Report:
        """The report, once `steps` has ended."""
        source = None
        with suppress(StoppedError):
            source = media.describe(hashed=not self._interrupted)
        self.recheck(media)
        source = replace(source, duration=media.duration) if source else media.describe(hashed=False)
        return replace(self._report_of(self._found, media, source), models=self._models())

    def _is_checked(self, language: str) -> bool:
        """A scan that uses no word list has no need of one."""
        return language in self._pipe.profanity.languages or all(record.scored for record in self._records.values())

    def _detect(self, scored: Sequence[Scored]) -> list[Segment]:
        if self._describer:
            self._describer.watch(scored)
        self._reached = scored[-1].window.end if scored else self._reached
        return self._detector.feed(scored)

    def _finish(self, segments: Sequence[Segment], pictures: Media) -> Iterator[Segment]:
        for segment in segments:
            if self._describer:
                scene = None
                # With no time left, a summary goes without its scene.
                with suppress(StoppedError):
                    scene = self._describer.scene(segment, pictures, self._detector.timeline)()
                segment = self._describer.describe(segment, scene)
            if not self._streaming:
                self._found.append(segment)
            yield segment

    def _forget(self, pictures: Media) -> Iterator[Segment]:
        if len(self._detector.timeline.starts) >= (_REMEMBERED if self._detector.is_idle else _MOST_REMEMBERED):
            yield from self._finish(self._detector.pending(), pictures)
            self._detector.forget()
            if self._describer:
                self._describer.forget()

    def _has_seen_enough(self, media: Media, news: Sequence[Segment]) -> bool:
        pending = self._detector.pending()
        if not (news or pending):
            return False
        segments = [*self._found, *pending]
        if isinstance(self._stop, Policy):
            return self._stop.is_settled(self._report_of(segments, media, Source(None, None, media.reached)))
        return any(self._records[name].violent for segment in segments for name in segment.categories)

    def _report_of(self, found: Sequence[Segment], media: Media, source: Source) -> Report:
        pipe, timeline, gaps = self._pipe, self._detector.timeline, media.known_gaps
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
