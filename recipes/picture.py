"""The heads that look: the first look at every second, the second look at candidates, and the cues for severity."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.categories import CROWD, CUES, FIREBALL, PHYSICAL
from explicitscan.fusion.base import SCORES
from explicitscan.probes.action import ActionProbe
from explicitscan.probes.appearance import AppearanceProbe
from explicitscan.probes.context import SEEN
from explicitscan.probes.highest import HighestProbe
from explicitscan.probes.prompts import PromptProbe
from explicitscan.scoring import Head, Output, Scorer
from explicitscan.scoring.scorer import Batch
from recipes import prompts
from recipes.everyday import EVERYDAY
from recipes.material import Material, Sample
from recipes.shared_data import HARMLESS, Row
from recipes.solving import bank, dims, head_of, regress, source_weights

Keep = Callable[[Row], bool]
#: The categories that have labelled video, and what each source weighs in them.
SHARES = {
    "fight": dict.fromkeys(HARMLESS, 0.4)
    | {"surveillance": 1.5, "hockey": 0.7, "crowds": 1.0, "films": 0.6, "traffic": 0.1, "trailer": 0.1},
    "car_accident": dict.fromkeys(HARMLESS, 0.1)
    | {"traffic": 1.0, "scenery": 0.3, "everyday": 0.3, "surveillance": 0.2, "trailer": 0.1},
}
# What each opinion counts for, where the first look's captions count for 1. A direction runs from the mean of a
# category's harmless twins to the mean of its own captions.
_FIRST = {"direction": {"car_accident": 1.5}, "restless": {"fight": 1.5}, "consensus": {"fight": 1, "car_accident": 1}}
_SECOND = {
    "captions": dict.fromkeys(PHYSICAL, 0.6) | {"fight": 0.5, "car_accident": 0.25},
    "direction": {"fight": 0.5},
    "probe": {"fight": 0.5, "car_accident": 0.8},
}
# What a fitted weight costs. The embedding's are the quickest to learn a source's setting.
_STIFFNESS = {"motion": 0.02, "embedding": 0.2, "middle": 0.06}
# The share of harmless seconds that get a second look for each category. A look costs as much as the first look at a
# whole window.
_CANDIDATES = dict.fromkeys(PHYSICAL, 0.005) | {"fight": 0.1, "car_accident": 0.01}
# The first look's logit from which it asks for one. This keeps both looks' logits within what a later head is shown.
_FLOOR = -4.0
_FLOOR_SCORE = round(1 / (1 + math.exp(-_FLOOR)), 4)
# The share of the picture that a large fireball fills.
_LARGE = 0.1
# The few captions of crowds stand against hundreds of others.
_CROWD_BIAS = 5.5
# A cue's even odds lie where this share of harmless seconds is above them.
_RARE = 0.001
# SigLIP's and X-CLIP's own factor from a cosine to a logit.
_LOGIT_SCALE = 100


def _each(values: Mapping[str, float], names: Sequence[str]) -> Tensor:
    return torch.tensor([float(values.get(name, 0)) for name in names])


def _direction(embeddings: Mapping[str, Tensor], own: Sequence[str], twins: Sequence[str]) -> Tensor:
    to, away = (F.normalize(torch.stack([embeddings[x] for x in texts]).mean(0), dim=0) for texts in (own, twins))
    return _LOGIT_SCALE * (to - away)


class Pictures:
    """Trains the picture's heads on whichever rows `keep` lets through."""

    def __init__(self, material: Material) -> None:
        self._material = material
        self.samples = material.encode(material.footage, ["video"])
        self._batch = Batch.of([sample.clip for sample in self.samples], dims(material, "video"))

    def _embed(self, stream: str, pairs: Sequence[prompts.Pair]) -> dict[str, Tensor]:
        return self._material.embed(stream, [text for pair in pairs for texts in pair for text in texts])

    @cached_property
    def _untrained(self) -> Head:
        """The first look, from captions alone."""
        pairs = [*map(prompts.still_captions, PHYSICAL), prompts.noisy_captions(), prompts.crowd_captions()]
        embeddings = self._embed("video", pairs)
        filling = bank(embeddings, pairs)
        probe = AppearanceProbe(dims(self._material, "video"), len(SEEN), *filling[0].shape)
        probe.captions.fill(*filling)
        for name, share in _FIRST["direction"].items():
            own, twins = (prompts.in_settings(table[name]) for table in (prompts.ACTS, prompts.TWINS))
            probe.direction[SEEN.index(name)] = share * _direction(embeddings, own, twins)
        probe.consensus, probe.restless = _each(_FIRST["consensus"], SEEN), _each(_FIRST["restless"], SEEN)
        probe.bias[SEEN.index(CROWD)] = _CROWD_BIAS
        origin = "Shipped. The first look: captions, and motion that was fitted to labelled fights."
        return head_of(self._material, probe, SEEN, origin)

    @torch.no_grad()
    def first_look(self, keep: Keep) -> Head:
        head = replace(self._untrained, fusion=copy.deepcopy(self._untrained.fusion))
        probe, features = head.fusion, head.show(self._batch.features, {})
        assert isinstance(probe, AppearanceProbe)
        video, (truth, weights) = features["video"], _targets(self.samples, self._batch, "fight", keep)
        motion = video.part("motion").tokens[(video.part("moving").tokens[..., 0] > 0) & (weights[:, None] > 0)]
        probe.motion_mean, probe.motion_scale = motion.mean(0), motion.std(0)
        probe.motion.weight[0], probe.motion.bias[0] = regress(
            probe.movement(video), truth, weights, _STIFFNESS["motion"]
        )
        calm = probe(features)[self._harmless(keep)]
        for column, name in enumerate(PHYSICAL):
            probe.bias[column] = _FLOOR - calm[:, column].quantile(1 - _CANDIDATES[name])
        return head

    @torch.no_grad()
    def second_look(self, first: Head, keep: Keep) -> Head:
        material, pairs = self._material, list(map(prompts.moving_captions, PHYSICAL))
        embeddings = self._embed("action", pairs)
        filling = bank(embeddings, pairs)
        probe = ActionProbe(dims(material, "action") | {SCORES: len(PHYSICAL)}, len(PHYSICAL), *filling[0].shape)
        probe.captions.fill(*filling)
        probe.trust = _each(_SECOND["captions"], PHYSICAL)
        origin = "Shipped. The second look: X-CLIP's captions, and a probe fitted to labelled fights and crashes."
        head = head_of(material, probe, PHYSICAL, origin, scores=PHYSICAL)
        head = replace(head, second_look=dict.fromkeys(PHYSICAL, _FLOOR_SCORE))

        scorer = Scorer([first, head], PHYSICAL)
        # A still has no action to learn from.
        rows = [row for row in material.footage if keep(row) and row.source not in ("fire", "guns")]
        samples = material.encode(rows, scorer.dims, scorer.second_looks)
        batch = Batch.of([sample.clip for sample in samples], scorer.dims)
        earlier = Scorer([first], PHYSICAL).rows(batch)
        features = head.show(batch.features, earlier)
        action = features["action"]
        candidates = torch.stack([earlier[name] >= _FLOOR for name in PHYSICAL], 1) & action.present[:, None]
        looked = candidates.any(1)
        probe.centre = action.mean()[looked].mean(0)
        stiffness = torch.cat([torch.full(action.part(x).tokens.shape[-1:], _STIFFNESS[x]) for x in action.parts])
        for name, share in _SECOND["probe"].items():
            truth, weights = _targets(samples, batch, name, keep)
            fitted, _ = regress(action.mean() - probe.centre, truth, weights * looked, stiffness)
            probe.probe[PHYSICAL.index(name)] = share * fitted
        for name, share in _SECOND["direction"].items():
            direction = _direction(embeddings, prompts.actions(name), prompts.ACTIONS[name][1])
            # The embedding comes first in a token, at unit variance.
            probe.probe[PHYSICAL.index(name), : len(direction)] += share * direction / len(direction) ** 0.5
        # A typical harmless candidate keeps its score, so that seconds with and without this look are on one scale.
        harmless = torch.tensor([x.row.harmless for x in samples])[batch.sources, None]
        probe.bias -= probe.opinion(features).masked_fill(~(candidates & harmless), torch.nan).nanmedian(0).values
        return head

    @torch.no_grad()
    def cues(self) -> Head:
        pairs = [(prompts.CUES[name][0], [*prompts.CUES[name][1], *EVERYDAY]) for name in CUES]
        filling = bank(self._embed("video", pairs), pairs)
        probe = PromptProbe(dims(self._material, "video"), len(CUES), *filling[0].shape)
        probe.captions.fill(*filling)
        head = head_of(self._material, probe, CUES, "Shipped. Captions; used for severity only.")
        probe.bias -= head.answer(self._batch.features, {})[self._harmless(lambda _: True)].quantile(1 - _RARE, 0)
        return replace(head, window=None, step=None)

    def fireball(self) -> Head:
        """It follows the first look, whose candidates for an explosion are all that it measures."""
        probe = HighestProbe(dims(self._material, "flames"), 1)
        head = head_of(self._material, probe, [FIREBALL], "Shipped. The colours of fire; used for severity only.")
        return replace(head, outputs=(Output(FIREBALL, _LARGE),), second_look={"explosion": _FLOOR_SCORE})

    def _harmless(self, keep: Keep) -> Tensor:
        return torch.tensor([keep(x.row) and x.row.harmless for x in self.samples])[self._batch.sources]


def _targets(samples: Sequence[Sample], batch: Batch, name: str, keep: Keep) -> tuple[Tensor, Tensor]:
    """Each row's truth and weight in a category."""
    truth = torch.tensor([x.row.label == name for x in samples])[batch.sources]
    # A film's blasts and gunfights may hold fights and crashes too.
    usable = torch.tensor([keep(x.row) and x.row.label not in ("explosion", "shooting") for x in samples])
    return truth, source_weights(samples, batch, name, SHARES[name]) * usable[batch.sources]
