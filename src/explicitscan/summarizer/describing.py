"""A segment's summary: what was found, then what is on screen, then what is heard."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from explicitscan.categories import CategoryRecord
from explicitscan.detection.timeline import TimelineBuilder
from explicitscan.encoders import Encoder
from explicitscan.media import Media
from explicitscan.results import Segment
from explicitscan.scoring import Head
from explicitscan.scoring.following import Scored
from explicitscan.stopping import check
from explicitscan.summarizer.actions import ActionNamer
from explicitscan.summarizer.chunks import ChunkedSummarizer, Moment
from explicitscan.summarizer.findings import found, heard
from explicitscan.summarizer.spotting import Spotter
from explicitscan.timing import timing

# Any other first word may be a name, and keeps its capital.
_FIRST_WORD = re.compile(r"^(An?|The|One|Two|Three|Some|Several|Many|People|There)\b")


class Describer:
    """Puts one scan's segments into words.

    The captioner is never told what was found, so its scene still holds if a reviewer changes the category.
    """

    def __init__(
        self,
        summarizer: ChunkedSummarizer,
        heads: Sequence[Head],
        streams: Mapping[str, Encoder[Any]],
        records: Mapping[str, CategoryRecord],
        uncalibrated: Collection[str],
    ) -> None:
        self._summarizer, self._records, self._uncalibrated = summarizer, records, uncalibrated
        self._spotter, self._namer = Spotter(heads, list(records.values())), ActionNamer(streams)

    def watch(self, windows: Sequence[Scored]) -> None:
        """Take what is needed from some windows, before their tokens are let go."""
        self._spotter.watch(windows)
        self._namer.watch(scored.window for scored in windows)

    def forget(self) -> None:
        """Let go of every window so far."""
        self._spotter.forget()
        self._namer.forget()

    def has_scene(self, segment: Segment) -> bool:
        quoted = self._records[segment.category].spoken and segment.evidence.quotes
        return not quoted and segment.evidence.picture is not None

    def scene(self, segment: Segment, media: Media, timeline: TimelineBuilder) -> Callable[[], str | None]:
        """The slow work of saying what is on screen in a segment, which any thread may do later."""
        if not self.has_scene(segment):
            return lambda: None
        return partial(self._caption, segment, media, self._spotter.moments(segment, timeline))

    def describe(self, segment: Segment, scene: str | None) -> Segment:
        """The segment with its summary and its scene."""
        sentences = [
            found(segment, self._records, self._uncalibrated, self._namer.between(segment.start, segment.end)),
            scene and f"On screen: {scene}.",
            *heard(segment, self._records[segment.category]),
        ]
        summary = " ".join(filter(None, sentences))
        return replace(segment, summary=summary, evidence=replace(segment.evidence, scene=scene))

    def _caption(self, segment: Segment, media: Media, moments: Sequence[Moment]) -> str | None:
        check()
        with timing("summaries"):
            sentence = self._summarizer.summarize(media, segment.start, segment.end, moments=moments)
        return _FIRST_WORD.sub(lambda word: word[0].lower(), sentence.rstrip(".!?")) or None
