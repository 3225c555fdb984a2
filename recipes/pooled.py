"""Training a small network on one stream, and the one that hears bangs."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from explicitscan.categories import HEARD
from explicitscan.features.encoded import Excerpt
from explicitscan.probes.pooled import PooledProbe
from explicitscan.scoring import Head
from explicitscan.training import Settings
from explicitscan.training.fitting import Bag, fit, seeded
from recipes.material import BANGS, Material, Sample
from recipes.solving import dims, head_of

_PIECE = 8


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


def train_sound(material: Material, samples: Sequence[Sample]) -> Head:
    bags = []
    for sample in samples:
        if sample.row.label in BANGS:
            # There are twice as many blasts as shots.
            shot = sample.row.label == "gunshot"
            bags.append(bag_of(sample, [1, shot], [1, 0.6 if shot else 0.3]))
        else:
            # Only a clip's highest second is learnt from, so a long one is cut up.
            windows = sample.clip.inside
            pieces = (Excerpt.of(windows[i : i + _PIECE]) for i in range(0, len(windows), _PIECE))
            bags += [bag_of(replace(sample, clip=x), [0, 0], [1, 0]) for x in pieces if any(w.sound for w in x.windows)]
    origin = "Shipped. Labelled gunshots and explosions, against noises, drums, voices and harmless sound tracks."
    return replace(
        train_pooled(material, "audio", HEARD, bags, 64, Settings(learning_rate=2e-3, epochs=6)), origin=origin
    )
