"""What a pipeline is made of, and what follows from that alone."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from explicitscan.categories import CategoryRecord, record_of
from explicitscan.detection import Detector
from explicitscan.encoders.base import Encoder
from explicitscan.errors import ExplicitScanError
from explicitscan.features.extraction import Extractor
from explicitscan.features.streams import Stream
from explicitscan.fusion import Fusion
from explicitscan.networks.precision import Device
from explicitscan.rating import Profanity
from explicitscan.scoring import Head
from explicitscan.scoring.scorer import outputs_of, step_of
from explicitscan.scoring.sensitivity import threshold_at
from explicitscan.segmenter import Segmenter, Window
from explicitscan.speech.transcriber import Transcriber
from explicitscan.stage import ModelStage
from explicitscan.summarizer import ChunkedSummarizer
from explicitscan.threads import Workers


class Parts:
    """A pipeline's stages, heads and choices. To change any, make another pipeline with `replace`."""

    segmenter: Segmenter
    streams: Mapping[str, Encoder[Any]]
    transcriber: Transcriber
    summarizer: ChunkedSummarizer
    profanity: Profanity
    heads: list[Head]
    categories: list[str]
    sensitivity: str
    #: The thresholds that the user set, which sensitivity leaves alone.
    fixed_thresholds: Mapping[str, float]
    rating: str
    #: What `finetune` trains if it is not told.
    fusion: Callable[..., Fusion] | None
    device: Device
    #: The threads that run its models.
    workers: Workers
    isolate: bool

    @property
    def video_encoder(self) -> Encoder[Window]:
        return self.streams["video"]

    @property
    def audio_encoder(self) -> Encoder[np.ndarray]:
        return self.streams["audio"]

    @property
    def text_encoder(self) -> Encoder[str]:
        return self.streams["text"]

    @property
    def stages(self) -> dict[str, ModelStage]:
        """Every stage that has a model, by role."""
        encoders = {f"{name}_encoder": encoder for name, encoder in self.streams.items()}
        return {**encoders, "transcriber": self.transcriber, "summarizer": self.summarizer}

    @property
    def extractor(self) -> Extractor:
        """The stages that turn media into tokens."""
        streams = {name: Stream(name, encoder) for name, encoder in self.streams.items()}
        return Extractor(self.segmenter, streams, self.transcriber, step_of(self.heads), self.workers)

    @property
    def records(self) -> dict[str, CategoryRecord]:
        """What each checked category is, in this pipeline."""
        records, outputs = {name: record_of(name) for name in self.categories}, outputs_of(self.heads)
        for name in records.keys() & outputs.keys():
            threshold = self.fixed_thresholds.get(name) or threshold_at(self.sensitivity, outputs[name].threshold)
            records[name] = replace(records[name], threshold=threshold, min_age=outputs[name].min_age)
        return records

    @property
    def thresholds(self) -> Mapping[str, float]:
        """The score at which each category's segments open. Change them with `replace`."""
        return MappingProxyType({name: x.threshold for name, x in self.records.items() if x.threshold is not None})

    @property
    def uncalibrated(self) -> list[str]:
        """The checked categories whose scores were never fitted to labelled data, and aren't probabilities."""
        outputs = outputs_of(self.heads)
        return [name for name in self.categories if name in outputs and not outputs[name].calibrated]

    def detector(self) -> Detector:
        """A fresh scan's state, which turns scored windows into segments."""
        records = list(self.records.values())
        if not records or any(record.scored and record.threshold is None for record in records):
            raise ExplicitScanError(
                "This pipeline has no trained head, so it can't give a verdict. Train one with "
                "explicitscan.training.finetune(pipeline, dataset), or with `explicitscan finetune`."
            )
        scored = replace(self.segmenter, window=step_of(self.heads) or self.segmenter.window)
        return Detector(self.heads, records, scored, self.profanity)

    def stages_in_use(self, summarize: bool) -> dict[str, ModelStage]:
        """The stages that a scan may run, by role."""
        detector = self.detector()
        roles = {f"{name}_encoder" for name in detector.scorer.dims}
        listens = detector.listens or self.extractor.select(detector.scorer.dims, "speech")
        roles |= {role for role, used in (("transcriber", listens), ("summarizer", summarize)) if used}
        return {role: stage for role, stage in self.stages.items() if role in roles}

    def load_models(self, summarize: bool) -> None:
        """Load all that a scan may run."""
        for stage in self.stages_in_use(summarize).values():
            stage.warm_up()
