"""A segment's summary: what was found, then what is on screen, then what is heard."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from explicitscan.categories import CategoryRecord
from explicitscan.detection.timeline import TimelineBuilder
from explicitscan.encoders import Encoder
from explicitscan.media import Media
from explicitscan.results import Segment
from explicitscan.scoring import Head
from explicitscan.scoring.following import Scored
from explicitscan.summarizer.actions import ActionNamer
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.summarizer.findings import found, heard
from explicitscan.summarizer.spotting import Spotter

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

    def describe(self, segment: Segment, media: Media, timeline: TimelineBuilder) -> Segment:
        """The segment with its summary and its scene."""
        record = self._records[segment.category]
        quoted = record.spoken and segment.evidence.quotes
        scene = None if quoted or segment.evidence.picture is None else self._scene(segment, media, timeline)
        sentences = [
            found(segment, self._records, self._uncalibrated, self._namer.between(segment.start, segment.end)),
            scene and f"On screen: {scene}.",
            *heard(segment, record),
        ]
        summary = " ".join(filter(None, sentences))
        return replace(segment, summary=summary, evidence=replace(segment.evidence, scene=scene))

    def _scene(self, segment: Segment, media: Media, timeline: TimelineBuilder) -> str | None:
        moments = self._spotter.moments(segment, timeline)
        sentence = self._summarizer.summarize(media, segment.start, segment.end, moments=moments)
        return _FIRST_WORD.sub(lambda word: word[0].lower(), sentence.rstrip(".!?")) or None
