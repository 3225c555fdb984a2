"""The whole system.

    media -> windows -> feature streams -> heads -> timeline -> segments -> words, severity, rating

A `Segmenter` cuts a source into windows. Each stream's `Encoder` turns a window's picture, sound or speech into timed
tokens. The heads score the windows in turn: a later one may build on earlier scores, read neighbouring windows, or take
a second look at the candidates with a dearer stream. Each category's record then says how its scores become segments,
and what those do to the rating. A `Summarizer` puts them into words.
"""

import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from explicitscan import batch, stopping
from explicitscan.categories import Category, extend
from explicitscan.datasets import Dataset
from explicitscan.encoders.base import Encoder
from explicitscan.errors import ExplicitScanError
from explicitscan.features import Features
from explicitscan.features.streams import DEFAULT_STREAMS, MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import Architecture, Fusion, architecture
from explicitscan.hub import publishing
from explicitscan.media import Media, MediaSource
from explicitscan.media.scanned import ScanSource
from explicitscan.networks.precision import Compute, Device
from explicitscan.pipeline import assembly, awaiting, encoding, running, storage, warming
from explicitscan.pipeline.paper import paper_options
from explicitscan.pipeline.parts import Parts
from explicitscan.pipeline.saved_heads import shipped_heads
from explicitscan.pipeline.scanning import Scan
from explicitscan.policy import Policy
from explicitscan.progress import Progress
from explicitscan.rating import Profanity
from explicitscan.rating.systems import system_named
from explicitscan.report import Gap, Report, Segment
from explicitscan.scoring import Head
from explicitscan.scoring.scorer import heads_for
from explicitscan.scoring.sensitivity import check_sensitivity
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech.transcriber import Transcriber
from explicitscan.summarizer import ChunkedSummarizer, Summarizer
from explicitscan.threads import workers_for

_KEPT = (
    *("segmenter", "transcriber", "summarizer", "profanity", "heads", "fusion", "sensitivity", "rating"),
    *("device", "threads", "isolate"),
)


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
        threads: How many cores its scans may keep busy, together. By default all that the process may use.
        isolate: Decode in another process, so that a crash or a hang in a codec is only a `MediaError`.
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
        threads: int | None = None,
        isolate: bool = True,
    ) -> None:
        self.workers, self.isolate = workers_for(threads), isolate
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
        """A pipeline that shares this one's models and threads, with some of the constructor's options changed.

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
        other = type(self)(**current | options | added)
        if other.threads == self.threads:
            other.workers = self.workers
        return other

    @property
    def threads(self) -> int | None:
        """The limit on its threads, if it has one."""
        return self.workers.limit

    def warm_up(self, *, summarize: bool = True) -> Self:
        """Load and try every model that a scan may need, so that the first isn't slow.

        Args:
            summarize: False leaves the captioner out.

        Raises:
            ModelError: If one can't be fetched or loaded.
        """
        warming.warm_up(self, summarize)
        return self

    def scan(
        self,
        source: ScanSource | Media,
        *,
        summarize: bool = True,
        stop_at_first: bool | Policy = False,
        progress: Progress = False,
        timeout: float | None = None,
        cancel: threading.Event | None = None,
        name: str | None = None,
    ) -> Report:
        """Scan a path, bytes, a binary file, a pipe, an upload, a `Clip` or a `Feed`.

        Args:
            summarize: Describe each segment in words. This takes a few seconds a segment.
            stop_at_first: True stops at the first violent segment. A `Policy` stops once its answer can't get
                stricter. The report is incomplete if anything was left.
            progress: True for a bar on stderr, or a function of the seconds done and the seconds in all.
            timeout: Stop after so many seconds. The report then has what was found, and the rest as a gap.
            cancel: Stop in the same way once this is set.
            name: What errors and the log call the source.

        Raises:
            MediaError: If nothing in the source can be examined, or its decoder crashes or hangs.
        """
        with stopping.limited(timeout, cancel) as stop, stopping.within(stop), self.workers.working():
            return running.report_on(Scan(self, summarize, stop_at_first), source, name, self.isolate, progress)

    def stream(
        self,
        source: ScanSource,
        *,
        summarize: bool = True,
        timeout: float | None = None,
        cancel: threading.Event | None = None,
        name: str | None = None,
        live: bool | None = None,
        on_gap: Callable[[Gap], object] | None = None,
    ) -> Generator[Segment, None, None]:
        """Yield each segment as soon as it is final. Leaving the loop stops the work and releases the source.

        A pipe or a `Feed` that comes in real time is live. Then speed goes before context, whatever can't be kept up
        with is a gap, and a long event is also yielded as it begins, with `ongoing` set.

        Args:
            live: Say whether it is live. By default its pace decides.
            on_gap: Is called with each range that could not be examined, as it is found.

        Raises:
            IncompleteScanError: After the last segment, if part of the source could not be examined.
        """
        segments = running.segments_of(Scan(self, summarize, streaming=True), source, name, self.isolate, live, on_gap)
        with stopping.limited(timeout, cancel) as stop:
            yield from self.workers.steps(segments, stop)

    async def ascan(self, source: ScanSource | Media, **options: Any) -> Report:
        """`scan`, without blocking the event loop. Cancelling the task stops the work and releases the source."""
        return await awaiting.awaited(partial(self.scan, source, **options))

    def astream(self, source: ScanSource, **options: Any) -> AsyncGenerator[Segment, None]:
        """`stream`, for `async for`. Cancelling the task stops the work and releases the source."""
        return awaiting.each(self.stream(source, **options))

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
