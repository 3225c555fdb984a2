"""The whole system: media, windows, tokens, scores, segments, words and a rating."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from explicitscan.categories import Category, extend, record_of
from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.base import Device, Encoder
from explicitscan.encoders.extraction import Extractor
from explicitscan.encoders.text import TextEncoder
from explicitscan.encoders.video import VideoEncoder
from explicitscan.errors import ExplicitScanError, IncompleteScanError
from explicitscan.files import StrPath
from explicitscan.fusion import Fusion, Head
from explicitscan.hub import publishing
from explicitscan.media import Media, MediaSource, open_media
from explicitscan.pipeline import assembly, storage
from explicitscan.pipeline.detection import Detector
from explicitscan.progress import Callback, Progress, reporting
from explicitscan.rating import Profanity, rate
from explicitscan.rating.systems import system_named
from explicitscan.report import Report
from explicitscan.results import Segment
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import Summarizer, describe

if TYPE_CHECKING:
    from explicitscan.batch import Result

STOPPED_EARLY = "the scan stopped at the first violent segment"
# How many seconds of the source speech may wait to be batched.
_EARLY_ANSWERS, _THROUGHPUT = 30.0, 120.0


class Pipeline:
    """Finds violence and bad language in a video. Models load when first needed, and threads may share one pipeline.

    Each stage that is left out is the default one.

    Args:
        fusion: A trained `Fusion` to use in place of the shipped heads, or the class to train if `heads` is empty.
        heads: The trained heads. By default the shipped ones. Pass `[]` to start from nothing.
        categories: Names choose which categories are checked. A `Category` adds one in words.
        rating: `mpa`, `tv` or `bbfc`.
        device: Where the default stages run. By default a GPU if there is one.
        precision: The default stages' arithmetic. `float32` turns the optimisations off.
    """

    def __init__(
        self,
        *,
        segmenter: Segmenter | None = None,
        video_encoder: Encoder[Window] | None = None,
        audio_encoder: Encoder[np.ndarray] | None = None,
        transcriber: Transcriber | None = None,
        text_encoder: Encoder[str] | None = None,
        fusion: Fusion | type[Fusion] | None = None,
        heads: Sequence[Head] | None = None,
        summarizer: Summarizer | None = None,
        profanity: Profanity | None = None,
        categories: Iterable[str | Category] | None = None,
        rating: str = "mpa",
        device: Device = None,
        precision: str = "auto",
    ) -> None:
        hardware: dict[str, Any] = {"device": device, "precision": precision}
        self.device = device
        self.segmenter = segmenter or Segmenter()
        self.video_encoder = video_encoder or VideoEncoder(**hardware)
        self.audio_encoder = audio_encoder or AudioEncoder(**hardware)
        self.transcriber = transcriber or Transcriber(**hardware)
        self.text_encoder = text_encoder or TextEncoder(**hardware)
        self.summarizer = summarizer or Summarizer(**hardware)
        self.profanity = profanity or Profanity()
        self.rating = system_named(rating)
        self.fusion = fusion if isinstance(fusion, type) else None
        self.heads, self.categories = assembly.assemble(self.extractor, heads, fusion, categories)

    @classmethod
    def from_pretrained(cls, name: StrPath | None = None, **options: Any) -> "Pipeline":
        """The default pipeline, or one that `save_pretrained` wrote to a folder or `push_to_hub` published.

        Options are the constructor's. For a custom head, pass its class, or a list of classes, as `fusion`.
        Loading never runs downloaded code.
        """
        return cls(**(options if name is None else storage.load(name, options)))

    @classmethod
    def paper(cls, fusion: str | type[Fusion] = "combinatorial", **options: Any) -> "Pipeline":
        """The paper's system, untrained. `fusion` is `concatenation`, `unified` or `combinatorial`."""
        return cls(**assembly.paper_options(fusion, options))

    @property
    def extractor(self) -> Extractor:
        return Extractor(self.segmenter, self.video_encoder, self.audio_encoder, self.transcriber, self.text_encoder)

    def replace(self, **options: Any) -> "Pipeline":
        """A pipeline that shares this one's loaded models, with some of the constructor's options changed."""
        names = (*storage.STAGES, "segmenter", "profanity", "rating", "fusion", "heads", "categories", "device")
        options["categories"] = extend(self.categories, options.get("categories"))
        return type(self)(**{name: getattr(self, name) for name in names} | options)

    def scan(
        self,
        source: MediaSource | Media,
        *,
        summarize: bool = True,
        stop_at_first: bool = False,
        progress: Progress = False,
    ) -> Report:
        """Scan a path, bytes, a binary file or a `Clip`.

        Args:
            summarize: Describe each segment in words. This takes a second or two a segment.
            stop_at_first: Stop at the first violent segment. The report is incomplete if anything was left.
            progress: True for a bar on stderr, or a function of the seconds done and the seconds in all.

        Raises:
            MediaError: If nothing in the source can be examined.
        """
        detector = self.detector()
        with open_media(source) as media, reporting(progress, media.name) as advance:
            patience = _EARLY_ANSWERS if stop_at_first else _THROUGHPUT
            found = self._segments(media, detector, summarize, patience, stop_at_first, advance)
            segments = sorted(found, key=lambda segment: (segment.start, segment.end))
            gaps = media.gaps
            return Report(
                source=media.describe(),
                segments=segments,
                rating=rate(segments, self.rating, complete=not gaps, checked=self.categories),
                timeline=detector.timeline(segments),
                transcript=sorted(detector.transcript, key=lambda utterance: utterance.start),
                checked=list(self.categories),
                gaps=gaps,
                notes=media.notes,
                models=storage.model_names(self, detector.heads, detector.modalities, summarize)
                | {"settings": self.fingerprint(summarize=summarize, stop_at_first=stop_at_first)},
                thresholds=detector.thresholds,
                uncalibrated=assembly.uncalibrated(self.heads, self.categories),
                words=None if self.profanity.words == Profanity().words else self.profanity.words,
            )

    def stream(self, source: MediaSource, *, summarize: bool = True) -> Generator[Segment, None, None]:
        """Yield each segment as soon as it is final. Leaving the loop stops the work and releases the source.

        Raises:
            IncompleteScanError: After the last segment, if part of the source could not be examined.
        """
        detector = self.detector()
        with open_media(source) as media:
            yield from self._segments(media, detector, summarize, _EARLY_ANSWERS)
            if media.gaps:
                raise IncompleteScanError(media.name, media.gaps)

    def scan_many(self, sources: Iterable[MediaSource], **options: Any) -> Generator["Result", None, None]:
        """Yield each source's report or error as it finishes. See `explicitscan.batch.scan_many` for the options."""
        from explicitscan.batch import scan_many

        return scan_many(self, sources, **options)

    def save_pretrained(self, folder: StrPath) -> None:
        """Write the configuration, the heads' weights and a model card."""
        storage.save(self, folder)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Publish what `save_pretrained` writes on the Hugging Face Hub, and return its address."""
        return publishing.publish(self.save_pretrained, repo_id, private=private, token=token)

    def fingerprint(self, *, summarize: bool = True, stop_at_first: bool = False) -> str:
        """A digest of the models, weights and options that decide what `scan` reports."""
        return storage.fingerprint(self, summarize, stop_at_first)

    def detector(self) -> Detector:
        """A fresh scan's state, which turns encoded windows into segments."""
        if not self.heads and self.categories != ["profanity"]:
            raise ExplicitScanError(
                "This pipeline has no trained head, so it can't give a verdict. Train one with "
                "explicitscan.training.finetune(pipeline, dataset), or with `explicitscan finetune`."
            )
        return Detector(self.heads, self.categories, self.segmenter, self.profanity)

    def _segments(
        self,
        media: Media,
        detector: Detector,
        summarize: bool,
        patience: float,
        stop_at_first: bool = False,
        advance: Callback | None = None,
    ) -> Iterator[Segment]:
        def finals() -> Iterator[Segment]:
            with closing(self.extractor.run(media, detector.modalities, patience)) as batches:
                for windows in batches:
                    yield from detector.feed(windows)
                    if advance:
                        advance(windows[-1].end, media.expected_duration)
                    if stop_at_first and detector.found_violence and media.reached > windows[-1].end + 0.01:
                        media.lose(windows[-1].end, math.inf, STOPPED_EARLY)
                        break
            yield from detector.finish()

        for segment in finals():
            if summarize:
                segment = replace(
                    segment,
                    summary=describe(
                        segment, record_of(segment.category), self.summarizer, media, detector.moments(segment)
                    ),
                )
            yield segment
