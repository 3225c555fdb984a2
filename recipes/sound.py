"""The head that hears bangs, and tells shots from blasts."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.categories import HEARD
from explicitscan.probes.pooled import PooledProbe
from explicitscan.scoring import Head
from explicitscan.scoring.scorer import Batch
from explicitscan.training.fitting import seeded
from recipes.material import BANGS, Material, Sample
from recipes.solving import dims, head_of

# Only a piece's highest second is learnt from, so a long harmless sound is cut up.
_PIECE = 8
_EPOCHS, _BATCH = 6, 64
# Real sound tracks are few beside the clips and their copies, and are where false alarms happen.
_FOOTAGE_WEIGHT = 4.0
# Each second is blended with up to this much of another. Without that, the scores of unknown noises run wild.
_MOST_BLENDED = 0.4


def train_sound(material: Material, samples: Sequence[Sample]) -> Head:
    with seeded(0):
        probe = PooledProbe(dims(material, "audio"), len(HEARD), "audio", False)
        streams = (window.stream("audio") for sample in samples[::3] for window in sample.clip.inside)
        probe.standardise(torch.cat([timed.tokens for timed in streams if timed]))
        _fit(probe, *_pieces(probe, samples))
    origin = "Shipped. Labelled gunshots and explosions, against noises, drums, voices and harmless sound tracks."
    return head_of(material, probe, HEARD, origin)


def _pieces(probe: PooledProbe, samples: Sequence[Sample]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Every second that isn't silent, and each piece's indexes into them, targets and weights."""
    seconds, pieces, first = [], [], 0
    for sample in samples:
        audio = Batch.of([sample.clip], probe.dims).features["audio"]
        seconds.append(probe.pool(audio)[audio.present])
        own, first = range(first, first + len(seconds[-1])), first + len(seconds[-1])
        if sample.row.label in BANGS:
            # There are twice as many blasts as shots.
            shot = sample.row.label == "gunshot"
            pieces.append((own, [1.0, shot], [1.0, 0.6 if shot else 0.3]))
        else:
            weight = _FOOTAGE_WEIGHT if sample.row.harmless else 1.0
            pieces += [(own[i : i + _PIECE], [0.0, 0.0], [weight, 0.0]) for i in range(0, len(own), _PIECE)]
    indexes, targets, weights = zip(*pieces, strict=True)
    padded = [(list(own) * _PIECE)[:_PIECE] for own in indexes]
    return torch.cat(seconds), torch.tensor(padded), torch.tensor(targets), torch.tensor(weights)


def _fit(probe: PooledProbe, seconds: Tensor, pieces: Tensor, targets: Tensor, weights: Tensor) -> None:
    optimizer, steps = torch.optim.AdamW(probe.parameters(), weight_decay=1.0, fused=True), len(pieces) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, _EPOCHS * steps, pct_start=0.1)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(pieces))[: steps * _BATCH].view(steps, _BATCH):
            with torch.no_grad():
                highest = probe.network.eval()(seconds[pieces[batch]])[..., 0].argmax(1)
            inputs, share = seconds[pieces[batch, highest]], torch.rand(_BATCH, 1) * _MOST_BLENDED
            logits = probe.network.train()(torch.lerp(inputs, inputs.roll(1, 0), share))
            loss = sum(
                F.binary_cross_entropy_with_logits(logits, targets[rows], weights[rows] * part)
                for rows, part in ((batch, 1 - share), (batch.roll(1), share))
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
