"""Turning a head's logits into probabilities and thresholds, on clips that it wasn't trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from explicitscan.categories import record_of
from explicitscan.features.encoded import Excerpt
from explicitscan.scoring import Head, Scorer
from explicitscan.training.fitting import Bag

# With fewer held-back clips than this on either side, a fit is used but isn't called a calibration.
_ENOUGH = 10
# A user's label knows only their clips. With less held-back footage without it, it may fire on anything unfamiliar.
_ENOUGH_SECONDS = 600.0
# The share of the harmless stand-ins that such a label's threshold must then lie above. They overstate what is like it.
_CLEARED = 0.95


def calibrate(earlier: Sequence[Head], head: Head, held: Sequence[Bag], harmless: Sequence[Excerpt] = ()) -> Head:
    """The head with a calibration and a threshold for each category, from held-back clips and harmless stand-ins."""
    usable, scorer = [bag for bag in held if bag.weight.any()], Scorer([*earlier, head], head.categories)
    with torch.no_grad():
        scored = scorer.logits([*(bag.excerpt() for bag in usable), *harmless])
    # A scan flags a clip by its highest window.
    highest = np.array([windows.amax(0).tolist() for windows in scored]).reshape(-1, len(head.outputs))
    seconds = np.array([bag.clip.inside[-1].end - bag.clip.inside[0].start for bag in usable])
    outputs = []
    for column, output in enumerate(head.outputs):
        logits, stand_ins = np.split(highest[:, column], [len(usable)])
        truth = np.array([float(bag.target[column]) for bag in usable])
        if fewest := min(truth.sum(), (1 - truth).sum()):
            scale, shift = fit_calibration(logits, truth)
            threshold = pick_threshold(logits * scale + shift, truth)
            output = replace(output, threshold=threshold, scale=scale, shift=shift, calibrated=bool(fewest >= _ENOUGH))
        if not record_of(output.name).counts_as and seconds[truth == 0].sum() < _ENOUGH_SECONDS:
            floor = expit(np.quantile(stand_ins, _CLEARED) * output.scale + output.shift) if len(stand_ins) else 0
            output = replace(
                output, threshold=max(output.threshold, min(round(float(floor), 3), 0.99)), calibrated=False
            )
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
