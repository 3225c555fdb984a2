"""Learning from false alarms in categories of which a dataset has no true example."""

from collections.abc import Sequence

import torch

from explicitscan.encoders.extraction import MODALITIES
from explicitscan.files import StrPath
from explicitscan.fusion import Head
from explicitscan.fusion.head import as_offset, heads_for, logits_of, thresholds_of
from explicitscan.fusion.lookalikes import LookalikeFusion
from explicitscan.pipeline import Pipeline
from explicitscan.progress import Progress
from explicitscan.training.cache import FeatureCache
from explicitscan.training.dataset import Dataset

# The logit that a rejected window is brought down to.
_CALM = -3.0


def remember_rejections(
    pipe: Pipeline, dataset: Dataset, categories: Sequence[str], cache: StrPath | None, progress: Progress
) -> Pipeline:
    """The pipeline with a head that clears the windows where `categories` were rejected, and their look-alikes."""
    earlier = heads_for(pipe.heads, categories)
    encoders = {name: signature for head in earlier for name, signature in head.encoders.items()}
    examples = [example for example in dataset if set(example.rejected) & set(categories)]
    instances, shifts = [], []
    clips = FeatureCache(pipe.extractor, encoders, cache).windows(examples, progress)
    for example, windows in zip(examples, clips, strict=True):
        own = [{k: v for k, v in x.items() if k in encoders} for window in windows for x in window.instances()]
        logits = logits_of(earlier, own)
        instances += own
        shifts.append(torch.stack([(_CALM - as_offset(logits[c])) * (c in example.rejected) for c in categories], 1))
    dims = {name: pipe.extractor.encoder(name).dim for name in MODALITIES if name in encoders}
    fusion = LookalikeFusion(dims, len(categories), len(instances))
    fusion.remember(instances, torch.cat(shifts).clamp(max=0))
    known = thresholds_of(earlier)
    head = Head(
        fusion.eval(),
        {name: known[name] for name in categories},
        encoders,
        adds=True,
        uncalibrated=tuple(name for name in categories if name in heads_for(earlier, [name])[-1].uncalibrated),
        origin=f"Remembers the features of {len(examples)} rejected clips.",
    )
    return pipe.replace(heads=[*pipe.heads, head])
