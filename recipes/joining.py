"""Training a fusion on composed scenes, and setting its thresholds for footage in which violence is rare."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from scipy.signal import find_peaks
from torch import Tensor

from explicitscan.categories import PHYSICAL
from explicitscan.features import Tokens
from explicitscan.fusion.base import ALL_SCORES, NOTHING
from explicitscan.probes.context import AUDIBLE, JOINED, ContextFusion
from explicitscan.scoring import Head, Output
from explicitscan.scoring.scorer import Batch
from explicitscan.training.calibration import fit_calibration
from recipes.composing import Scene
from recipes.material import STEP, Material
from recipes.solving import dims, head_of, solve

#: How many false alarms an hour each category may raise in harmless footage, at normal sensitivity.
BUDGET = {"fight": 0.75, "shooting": 0.25, "explosion": 0.5, "riot": 0.3, "car_accident": 0.4, "abuse": 0.1}
# Scores are probabilities where a category happens this often an hour. Only these have labelled video to tell.
_EVENTS_AN_HOUR = {"fight": 6.0, "car_accident": 6.0}
# With no picture to go by, the share of everyday noises that may be taken for a shot, and for a blast.
_NOISES_FLAGGED = 0.005
# What all the harmless seconds of a kind of scene weigh, where the events of a kind weigh 1. They are many, since only
# the highest few matter.
_HARMLESS_WEIGHTS = {"harmless": 60.0, "dubbed": 5.0, "heard": 10.0, "heard again": 10.0, "blast over calm": 1.0}
# The share of the normal clips from a source of fights or crashes that may be flagged. They look like the real thing.
_LOOKALIKES_FLAGGED = {"fight": 0.1, "car_accident": 0.2}
# In calibration they count for little, since they were picked to be hard.
_LOOKALIKE_WEIGHT = 0.05
# The labelled fights are brawls. This is what that weighs against shooting, and the share that may be taken for abuse.
_UNARMED_WEIGHT, _FIGHTS_AS_ABUSE = 3.0, 0.03
# What it costs to move a weight from where it starts.
_STIFFNESS, _SMOOTHING_STIFFNESS = 0.002, 0.02
_TAIL = 6
_LONGEST_EVENT = 16


class Scenes:
    """Composed scenes as one batch, as a head is shown them, with the loss that any fusion is trained on."""

    def __init__(self, scenes: Sequence[Scene], head: Head) -> None:
        clips = [scene.clip for scene in scenes]
        if isinstance(head.fusion, ContextFusion):
            # It asks of tokens only whether there are any, so they are left out.
            windows = [window for clip in clips for window in clip.windows]
            masks = {"video": [[bool(x.picture)] for x in windows], "audio": [[bool(x.sound)] for x in windows]}
            present = {name: Tokens(torch.zeros(len(windows), 1, 0), torch.tensor(x)) for name, x in masks.items()}
            features = replace(Batch.of(clips, {}).features, streams=present)
        else:
            features = Batch.of(clips, {name: head.fusion.dims[name] for name in head.encoded}).features
        self.features = head.show(features, dict(zip(JOINED, torch.cat([x.logits for x in scenes]).T, strict=True)))
        self.sizes = [len(scene.logits) for scene in scenes]
        seconds, events = Counter[str](), Counter((scene.kind, scene.category) for scene in scenes)
        for scene in scenes:
            seconds[scene.kind] += len(scene.logits) - len(scene.event)
        self.against = torch.zeros(sum(self.sizes), len(PHYSICAL))
        self._picks: list[tuple[list[int], int, float]] = []
        for scene, first in zip(scenes, np.cumsum([0, *self.sizes]).tolist(), strict=False):
            self.against[first : first + len(scene.logits)] = _HARMLESS_WEIGHTS.get(scene.kind, 1.0) / max(
                seconds[scene.kind], 1
            )
            if scene.kind == "blast over calm":
                self.against[first : first + len(scene.logits), PHYSICAL.index("shooting")] = 0
            if scene.category:
                rows, column = [first + i for i in scene.event], PHYSICAL.index(scene.category)
                weight = 1 / max(events[scene.kind, scene.category], 10)
                self.against[rows] = 0
                if scene.category == "fight":
                    self.against[rows, PHYSICAL.index("shooting")] = _UNARMED_WEIGHT * weight / len(rows)
                self._picks.append(((rows * _LONGEST_EVENT)[:_LONGEST_EVENT], column, weight))

    def loss(self, logits: Tensor) -> Tensor:
        """Every harmless second should be low. Of an event, as in a scan, only the highest second counts."""
        rows, columns, weights = self._events
        best = logits[rows, columns[:, None]].amax(1)
        return (self.against * F.softplus(logits)).sum() + (weights * F.softplus(-best)).sum()

    @cached_property
    def _events(self) -> tuple[Tensor, ...]:
        return tuple(map(torch.tensor, zip(*self._picks, strict=True)))


def train_fusion(material: Material, composed: Sequence[Scene], *, learn: bool = True) -> Head:
    """The shipped fusion, calibrated. Without `learn`, its scores are simply added, second by second."""
    fusion = ContextFusion(dims(material, "video", "audio") | {ALL_SCORES: len(JOINED)}, len(PHYSICAL))
    origin = "Shipped. Joins picture and sound over neighbouring seconds; trained on composed footage."
    head = head_of(material, fusion, PHYSICAL, origin, all_scores=JOINED)
    scenes = Scenes(composed, head)
    start = {name: parameter.detach().clone() for name, parameter in fusion.named_parameters()}

    def loss() -> Tensor:
        costs = (
            (_SMOOTHING_STIFFNESS if name.startswith("smoothing") else _STIFFNESS) * (now - start[name]).square().sum()
            for name, now in fusion.named_parameters()
        )
        return sum(costs, scenes.loss(fusion(scenes.features)))

    if learn:
        solve(fusion.parameters(), loss, 80)
    with torch.no_grad():
        if learn:
            # Nothing says what riots and abuse look like, but they last as fights do.
            for parameter in (fusion.smoothing.weights, fusion.smoothing.most_doubt, fusion.gain):
                parameter[..., [PHYSICAL.index("riot"), PHYSICAL.index("abuse")]] = parameter[..., :1].clone()
        else:
            fusion.smoothing.weights[1:] = NOTHING
        scored = list(zip(composed, fusion(scenes.features).split(scenes.sizes), strict=True))
        head = calibrated(head, scored)
        noises = torch.stack([x.amax(0) for scene, x in scored if scene.kind == "heard" and not scene.category])
        # These two are uncalibrated, so their thresholds lie where their shifts cancel.
        cuts = torch.tensor([-head.outputs[column].shift for column in AUDIBLE])
        fusion.support[2] += cuts - noises[:, AUDIBLE].quantile(1 - _NOISES_FLAGGED, 0)
    return head


def calibrated(head: Head, scored: Sequence[tuple[Scene, Tensor]]) -> Head:
    """A head with the scales and thresholds that suit its fusion's logits on some scenes."""
    return replace(head, outputs=tuple(_calibrate(name, scored) for name in PHYSICAL))


def peaks(logits: np.ndarray) -> np.ndarray:
    """The highest logit of each stretch that would be a segment of its own."""
    return logits[find_peaks(np.pad(logits, 1, constant_values=-np.inf), distance=5)[0] - 1]


def _calibrate(name: str, scored: Sequence[tuple[Scene, Tensor]]) -> Output:
    column = PHYSICAL.index(name)
    harmless = [logits[:, column].numpy() for scene, logits in scored if scene.kind == "harmless"]
    hours, false = sum(map(len, harmless)) * STEP / 3600, np.sort(np.concatenate(list(map(peaks, harmless))))
    # The budget is only a few alarms in all this footage, so it is read off an exponential tail, not off those few.
    base = false[-_TAIL - 1]
    cut = float(base + (false[-_TAIL:] - base).mean() * math.log(_TAIL / (BUDGET[name] * hours)))
    if name == "abuse":
        fights = [float(logits[:, column].max()) for scene, logits in scored if scene.category == "fight"]
        cut = max(cut, float(np.quantile(fights, 1 - _FIGHTS_AS_ABUSE)))
    if name not in _EVENTS_AN_HOUR:
        return Output(name, shift=round(-cut, 4))
    alike = [float(logits[:, column].max()) for scene, logits in scored if scene.kind == f"like {name}"]
    cut = max(cut, float(np.quantile(alike, 1 - _LOOKALIKES_FLAGGED[name])))
    true = np.array([float(logits[scene.event, column].max()) for scene, logits in scored if scene.category == name])
    counts, share = [len(true), len(false), len(alike)], _EVENTS_AN_HOUR[name] * hours / len(true)
    truth, weights = np.repeat([1.0, 0.0, 0.0], counts), np.repeat([share, 1.0, _LOOKALIKE_WEIGHT], counts)
    # The weights are scaled up so that the fit follows the data, and not its own prior.
    scale, shift = fit_calibration(np.concatenate([true, false, alike]), truth, 50 * weights)
    return Output(name, round(1 / (1 + math.exp(-cut * scale - shift)), 2), scale, shift, calibrated=True)
