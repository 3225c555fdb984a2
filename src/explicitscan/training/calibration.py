"""Turning a head's logits into probabilities and thresholds, on clips that it wasn't trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from explicitscan.scoring import Head, Scorer
from explicitscan.training.fitting import Bag

# With fewer held-back clips than this on either side, a fit is used but isn't called a calibration.
_ENOUGH = 10


def calibrate(earlier: Sequence[Head], head: Head, held: Sequence[Bag]) -> Head:
    """The head with a calibration and a threshold for each category that the held-back clips have both sides of."""
    usable = [bag for bag in held if bag.weight.any()]
    if not usable:
        return head
    with torch.no_grad():
        scored = Scorer([*earlier, head], head.categories).logits([bag.excerpt() for bag in usable])
    # A scan flags a clip by its highest window.
    highest = torch.stack([windows.amax(0) for windows in scored]).double().numpy()
    truths = torch.stack([bag.target for bag in usable]).numpy()
    outputs = []
    for output, logits, truth in zip(head.outputs, highest.T, truths.T, strict=True):
        if fewest := min(truth.sum(), (1 - truth).sum()):
            scale, shift = fit_calibration(logits, truth)
            threshold = pick_threshold(logits * scale + shift, truth)
            output = replace(output, threshold=threshold, scale=scale, shift=shift, calibrated=bool(fewest >= _ENOUGH))
        outputs.append(output)
    return replace(head, outputs=tuple(outputs))


def fit_calibration(logits: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, float]:
    """Platt's scale and shift, held near (1, 0) so that a handful of clips can't move them far."""
    weights = np.ones(len(truth)) if weights is None else weights

    def cost(point: np.ndarray) -> float:
        z = logits * point[0] + point[1]
        return float((weights * (np.logaddexp(0, z) - truth * z)).sum() + 2 * (point[0] - 1) ** 2 + point[1] ** 2)

    scale, shift = minimize(cost, [1.0, 0.0], bounds=[(0.1, 4.0), (-8.0, 8.0)]).x
    return round(float(scale), 4), round(float(shift), 4)


def pick_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """The probability with the best macro-F1.

    Decisions are softened and even odds are slightly preferred, so that the choice doesn't hang on one clip.
    """
    candidates = np.linspace(-3, 3, 61)
    flagged = expit(2 * (logits[:, None] - candidates))
    f1 = [2 * (f * t[:, None]).sum(0) / (f.sum(0) + t.sum()) for f, t in ((flagged, truth), (1 - flagged, 1 - truth))]
    return round(float(expit(candidates[np.argmax(np.mean(f1, 0) - candidates**2 / len(truth))])), 3)
