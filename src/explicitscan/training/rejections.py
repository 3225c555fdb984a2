"""Learning from false alarms in categories of which a dataset has no true example."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from explicitscan.datasets import Dataset
from explicitscan.datasets.excerpts import excerpts
from explicitscan.features.cache import FeatureCache
from explicitscan.features.streams import MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion.base import SCORES
from explicitscan.pipeline import Pipeline
from explicitscan.probes.lookalikes import LookalikeFusion
from explicitscan.progress import Progress
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.head import describe_streams, stack_scores
from explicitscan.scoring.scorer import Batch, outputs_of

# The logit that a rejected window is brought down to.
_CALM = -3.0


def remember_rejections(
    pipe: Pipeline, dataset: Dataset, categories: Sequence[str], cache: StrPath | None, progress: Progress
) -> Pipeline:
    """The pipeline with a head that clears the windows where `categories` were rejected, and their look-alikes."""
    scorer = Scorer(pipe.heads, categories)
    # A classifier's few numbers don't say what a window looks like.
    streams = pipe.extractor.select([name for name in scorer.dims if name in MODALITIES] or ["video"])
    dims = {stream.name: stream.encoder.dim for stream in streams}
    examples = [example for example in dataset if set(example.rejected) & set(categories)]
    clips = excerpts(
        FeatureCache(pipe.extractor, scorer.dims | dims, cache, scorer.second_looks), examples, scorer.reach, progress
    )
    batch = Batch.of(clips, scorer.dims | dims)
    rejected = torch.tensor(
        [
            [clip.first <= index < clip.stop and name in example.rejected for name in categories]
            for example, clip in zip(examples, clips, strict=True)
            for index in range(len(clip.windows))
        ]
    )[batch.owners]
    shifts = (_CALM - stack_scores(scorer.rows(batch), categories, len(rejected))).clamp(max=0) * rejected
    rows = rejected.any(1)
    fusion = LookalikeFusion(dims | {SCORES: len(categories)}, len(categories), int(rows.sum()))
    fusion.remember({name: batch.features[name].mean()[rows] for name in dims}, shifts[rows])
    known = outputs_of(pipe.heads)
    head = Head(
        fusion.eval(),
        tuple(replace(known[name], scale=1.0, shift=0.0) for name in categories),
        describe_streams(streams, scores=categories),
        pipe.segmenter.window,
        origin=f"Remembers the features of {len(examples)} rejected clips.",
    )
    return pipe.replace(heads=[*pipe.heads, head], thresholds=pipe.fixed_thresholds)
