"""The whole system.

    media -> windows -> feature streams -> heads -> timeline -> segments -> words, severity, rating

A `Segmenter` cuts a source into windows. Each stream's `Encoder` turns a window's picture, sound or speech into timed
tokens. The heads score the windows in turn: a later one may build on earlier scores, read neighbouring windows, or take
a second look at the candidates with a dearer stream. Each category's record then says how its scores become segments,
and what those do to the rating. A `Summarizer` puts them into words.
"""

from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from explicitscan import batch
from explicitscan.categories import Category, extend
from explicitscan.datasets import Dataset
from explicitscan.encoders.base import Encoder
from explicitscan.errors import ExplicitScanError, IncompleteScanError
from explicitscan.features import Features
from explicitscan.features.streams import DEFAULT_STREAMS, MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import Architecture, Fusion, architecture
from explicitscan.hub import publishing
from explicitscan.hub.meter import showing_downloads
from explicitscan.media import Media, MediaSource, open_media
from explicitscan.networks.precision import Compute, Device
from explicitscan.pipeline import assembly, encoding, storage
from explicitscan.pipeline.paper import paper_options
from explicitscan.pipeline.parts import Parts
from explicitscan.pipeline.saved_heads import shipped_heads
from explicitscan.pipeline.scanning import Scan
from explicitscan.policy import Policy
from explicitscan.progress import Progress, reporting
from explicitscan.rating import Profanity
from explicitscan.rating.systems import system_named
from explicitscan.report import Report, Segment
from explicitscan.scoring import Head
from explicitscan.scoring.scorer import heads_for
from explicitscan.scoring.sensitivity import check_sensitivity
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import ChunkedSummarizer, Summarizer

_KEPT = ("segmenter", "transcriber", "summarizer", "profanity", "heads", "fusion", "sensitivity", "rating", "device")


class Pipeline(Parts):
    """Finds violence and bad language in a video. Models load when first needed, and threads may share one pipeline.

    Each stage that is left out is the default one.

    Args:
        streams: Further encoders, each under the name by which a `Fusion` asks for it.
        heads: The trained heads. By default the shipped ones. Pass `[]` to start from nothing.
        fusion: The architecture that `finetune` trains, as a class or by name. An instance is taken to be trained
            already, and becomes the only head.
        categories: Names choose which categories are checked. A `Category` adds one of your own.
        sensitivity: How readily it flags: `low`, `normal` or `high`.
        thresholds: For some categories, the score at which a segment opens, whatever the sensitivity.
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
        streams: Mapping[str, Encoder[Any]] | None = None,
        heads: Sequence[Head] | None = None,
        fusion: Architecture | Fusion | None = None,
        summarizer: ChunkedSummarizer | None = None,
        profanity: Profanity | None = None,
        categories: Iterable[str | Category] | None = None,
        sensitivity: str = "normal",
        thresholds: Mapping[str, float | None] | None = None,
        rating: str = "mpa",
        device: Device = None,
        precision: str = "auto",
    ) -> None:
        hardware: dict[str, Any] = {"device": device, "precision": precision}
        named = {"video": video_encoder, "audio": audio_encoder, "text": text_encoder}
        encoders = assembly.streams_from({**(streams or {}), **{k: v for k, v in named.items() if v}}, hardware)
        self.segmenter = segmenter or Segmenter()
        self.transcriber = transcriber or Transcriber(**hardware)
        self.summarizer = summarizer or Summarizer(**hardware)
        self.profanity = profanity or Profanity()
        self.sensitivity, self.rating, self.device = check_sensitivity(sensitivity), system_named(rating), device

        requested = extend([], categories)
        if isinstance(fusion, Fusion):
            heads, fusion = [assembly.head_for(fusion, encoders, requested)], None
        self.fusion = None if fusion is None else architecture(fusion)
        if self.fusion and heads is None:
            name = getattr(self.fusion, "__name__", "That fusion")
            raise ExplicitScanError(f"{name} has no weights. Train it with finetune(pipe, data, fusion=...).")
        heads = shipped_heads() if heads is None else heads
        self.heads, self.categories = assembly.choose_categories(heads, requested, encoders, device)
        self.streams = encoders
        self.fixed_thresholds = assembly.check_thresholds(thresholds, self.heads)
        assembly.check_fit(heads_for(self.heads, self.categories), encoders, self.segmenter.window)

    @classmethod
    def from_pretrained(cls, name: StrPath | None = None, **options: Any) -> "Pipeline":
        """The default pipeline, or one that `save_pretrained` wrote to a folder or `push_to_hub` published.

        Options are the constructor's. Loading never runs downloaded code, so pass a custom head's class, or a list of
        classes, as `fusion`.
        """
        return cls(**(options if name is None else storage.load(name, options)))

    @classmethod
    def paper(cls, fusion: Architecture = "combinatorial", **options: Any) -> "Pipeline":
        """The paper's system, untrained. `fusion` is `concatenation`, `unified`, `combinatorial` or a class."""
        return cls(fusion=fusion, **paper_options(options))

    def replace(self, **options: Any) -> "Pipeline":
        """A pipeline that shares this one's loaded models, with some of the constructor's options changed.

        `streams` and `thresholds` add to this one's. A threshold of None goes back to following the sensitivity.
        """
        self._refuse_to_move(options)
        current = {name: getattr(self, name) for name in _KEPT}
        fixed = {} if "heads" in options or isinstance(options.get("fusion"), Fusion) else self.fixed_thresholds
        added: dict[str, Any] = {
            "streams": {**self.streams, **(options.get("streams") or {})},
            "thresholds": {**fixed, **assembly.as_thresholds(options.get("thresholds"))},
            "categories": extend(self.categories, options.get("categories")),
        }
        return type(self)(**current | options | added)

    def scan(
        self,
        source: MediaSource | Media,
        *,
        summarize: bool = True,
        stop_at_first: bool | Policy = False,
        progress: Progress = False,
    ) -> Report:
        """Scan a path, bytes, a binary file or a `Clip`.

        Args:
            summarize: Describe each segment in words. This takes a few seconds a segment.
            stop_at_first: True stops at the first violent segment. A `Policy` stops once its answer can't get
                stricter. The report is incomplete if anything was left.
            progress: True for a bar on stderr, or a function of the seconds done and the seconds in all.

        Raises:
            MediaError: If nothing in the source can be examined.
        """
        scan = Scan(self, summarize, stop_at_first)
        with open_media(source) as media, reporting(progress, media.name) as advance, showing_downloads(progress):
            for _ in scan.segments(media, advance=advance):
                pass
            return scan.report(media)

    def stream(self, source: MediaSource, *, summarize: bool = True) -> Generator[Segment, None, None]:
        """Yield each segment as soon as it is final. Leaving the loop stops the work and releases the source.

        Raises:
            IncompleteScanError: After the last segment, if part of the source could not be examined.
        """
        scan = Scan(self, summarize)
        with open_media(source) as media:
            yield from scan.segments(media, eager=True)
            if media.gaps:
                raise IncompleteScanError(media.name, media.gaps)

    def scan_many(self, sources: Iterable[MediaSource], **options: Any) -> Generator["batch.Result", None, None]:
        """Yield each source's report or error as it finishes. See `explicitscan.batch.scan_many` for the options."""
        return batch.scan_many(self, sources, **options)

    def encode(
        self,
        source: MediaSource | Dataset,
        *,
        streams: Sequence[str] = MODALITIES,
        track: int = 0,
        cache: StrPath | None = None,
        progress: Progress = False,
    ) -> Features:
        """What a `Fusion` gets, with one row a window. A `Dataset` gives its labels too, and uses the feature cache.

        Args:
            streams: Which streams to compute.
            track: Which sound track to take, among those that differ and aren't silent. A scan scores each.
        """
        return encoding.encode(self.extractor, source, streams, track, cache, progress)

    def save_pretrained(self, folder: StrPath) -> None:
        """Write the configuration, the heads' weights and a model card."""
        storage.save(self, folder)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Publish what `save_pretrained` writes on the Hugging Face Hub, and return its address."""
        return publishing.publish(self.save_pretrained, repo_id, private=private, token=token)

    def custom_parts(self) -> dict[str, Any]:
        """The options that `from_pretrained` needs to load this pipeline once saved, since that holds no code."""
        return storage.custom_parts(self)

    def fingerprint(self, *, summarize: bool = True, stop_at_first: bool | Policy = False) -> str:
        """A digest of the models, weights and options that decide what `scan` reports."""
        return storage.fingerprint(self, summarize, stop_at_first)

    def _refuse_to_move(self, options: Mapping[str, Any]) -> None:
        """Loaded models are shared, so they stay where and as they are."""
        if hardware := {key: options[key] for key in ("device", "precision") if key in options}:
            for role in (*(f"{name}_encoder" for name in DEFAULT_STREAMS), "transcriber", "summarizer"):
                stage = self.stages[role]
                asked: Any = {"device": stage.compute.device, "precision": stage.precision} | hardware
                if role not in options and Compute.choose(**asked) != stage.compute:
                    raise ExplicitScanError(
                        f"replace shares this pipeline's models, which run as {stage.compute}, so it can't change "
                        f"their {' or '.join(hardware)}. Pass that to from_pretrained instead."
                    )
