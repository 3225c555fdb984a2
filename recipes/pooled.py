"""Training a small network on one stream."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from explicitscan.probes.pooled import PooledProbe
from explicitscan.scoring import Head
from explicitscan.training import Settings
from explicitscan.training.fitting import Bag, fit, seeded
from recipes.material import Material, Sample
from recipes.solving import dims, head_of


def bag_of(sample: Sample, target: Sequence[float], weight: Sequence[float]) -> Bag:
    return Bag(sample.clip, torch.tensor(target, dtype=torch.float32), torch.tensor(weight, dtype=torch.float32))


def train_pooled(
    material: Material, stream: str, names: Sequence[str], bags: Sequence[Bag], width: int, settings: Settings
) -> Head:
    with seeded(0):
        probe = PooledProbe(dims(material, stream), len(names), stream, stream == "text", width)
        streams = (window.stream(stream) for bag in bags[::3] for window in bag.clip.inside)
        probe.standardise(torch.cat([timed.tokens for timed in streams if timed]))
        head = head_of(material, probe, names, "")
        fit(head, bags, [], replace(settings, weight_decay=0.3, batch_size=64, modality_dropout=0, warm_up=0))
    return head
