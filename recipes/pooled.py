"""The heads that listen: one small network for bangs, and one for threats."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from explicitscan.categories import HEARD
from explicitscan.features.encoded import Excerpt
from explicitscan.probes.pooled import PooledProbe
from explicitscan.scoring import Head, Output
from explicitscan.training import Settings
from explicitscan.training.calibration import fit_calibration
from explicitscan.training.fitting import Bag, fit, predict, seeded
from recipes.material import BANGS, Material, Sample
from recipes.shared_data import FOLDS
from recipes.solving import dims, head_of

_THREAT_FALSE_ALARMS = 0.015
_PIECE = 8


def _bag(sample: Sample, target: Sequence[float], weight: Sequence[float]) -> Bag:
    return Bag(sample.clip, torch.tensor(target, dtype=torch.float32), torch.tensor(weight, dtype=torch.float32))


def _train(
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
            bags.append(_bag(sample, [1, shot], [1, 0.6 if shot else 0.3]))
        else:
            # Only a clip's highest second is learnt from, so a long one is cut up.
            windows = sample.clip.inside
            pieces = (Excerpt.of(windows[i : i + _PIECE]) for i in range(0, len(windows), _PIECE))
            bags += [_bag(replace(sample, clip=x), [0, 0], [1, 0]) for x in pieces if any(w.sound for w in x.windows)]
    origin = "Shipped. Labelled gunshots and explosions, against noises, drums, voices and harmless sound tracks."
    return replace(_train(material, "audio", HEARD, bags, 64, Settings(learning_rate=2e-3, epochs=6)), origin=origin)


def train_threat(material: Material, samples: Sequence[Sample]) -> Head:
    # HateCheck repeats each template for seven groups of people.
    weights = [0.3 if x.row.source == "hatecheck" and x.row.label != "profanity" else 1 for x in samples]
    bags = [_bag(sample, [sample.row.label == "threat"], [w]) for sample, w in zip(samples, weights, strict=True)]

    def train(chosen: np.ndarray) -> Head:
        return _train(material, "text", ["threat"], [bags[i] for i in np.flatnonzero(chosen)], 128, Settings(epochs=10))

    folds, unseen = np.array([sample.row.fold for sample in samples]), np.zeros(len(samples))
    for fold in range(len(FOLDS)):
        unseen[folds == fold] = predict(train(folds != fold), [bags[i] for i in np.flatnonzero(folds == fold)])[:, 0]
    scale, shift = fit_calibration(unseen, np.array([float(bag.target[0]) for bag in bags]))
    harmless = [sample.row.label != "threat" and sample.row.source == "own" for sample in samples]
    threshold = torch.tensor(np.quantile(unseen[harmless], 1 - _THREAT_FALSE_ALARMS) * scale + shift).sigmoid()
    return replace(
        train(folds >= 0),
        outputs=(Output("threat", round(float(threshold), 2), scale, shift, calibrated=True),),
        window=None,
        step=None,
        origin="Shipped. Trained on HateCheck, XSTest and model-written lines.",
    )
