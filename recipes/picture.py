"""The heads that look: the first look at every second, the second look at candidates, and the cues for severity."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.categories import CUES, PHYSICAL
from explicitscan.fusion.base import SCORES
from explicitscan.probes.action import ActionProbe
from explicitscan.probes.picture import PictureProbe
from explicitscan.probes.prompts import PromptProbe
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.scorer import Batch
from recipes import prompts
from recipes.material import Material, Sample
from recipes.shared_data import HARMLESS, Row
from recipes.solving import bank, cross_entropy, dims, head_of, solve, source_weights

Keep = Callable[[Row], bool]
#: The categories that have labelled video, and what each source weighs in them.
SHARES = {
    "fight": dict.fromkeys(HARMLESS, 0.4)
    | {"surveillance": 1.5, "hockey": 0.7, "crowds": 1.0, "films": 0.6, "traffic": 0.1, "fire": 0.1, "trailer": 0.1},
    "car_accident": dict.fromkeys(HARMLESS, 0.1)
    | {"traffic": 1.0, "scenery": 0.3, "everyday": 0.3, "surveillance": 0.2, "fire": 0.1, "trailer": 0.1},
}
# What the first look pays for its correction and its motion weights, and the second for each part of its probe.
STIFFNESS = {"correction": 1e-4, "motion": 5e-3, "embedding": 0.03, "middle": 0.1}
# With no video to learn from, a category's even odds lie where this share of harmless seconds is above them.
_RARE = 0.002
# The share of harmless seconds that get a second look for each category, and the wider share that it is trained on.
# Nearly all that it goes on to flag lies within the first, and each look costs as much as the first look at a window.
_CANDIDATES = {"fight": 0.02, "car_accident": 0.005}
_STUDIED = {"fight": 0.1, "car_accident": 0.02}


def _in_settings(acts: Sequence[str]) -> list[str]:
    return [setting.format(act) for act in acts for setting in prompts.SETTINGS]


class Pictures:
    """Trains the picture's heads on whichever rows `keep` lets through."""

    def __init__(self, material: Material) -> None:
        self._material = material
        self.samples = material.encode(material.footage, ["video"])
        self._batch = Batch.of([sample.clip for sample in self.samples], dims(material, "video"))

    @cached_property
    def _captions(self) -> dict[str, Tensor]:
        acts = {act for table in (prompts.ACTS, prompts.TWINS) for group in table.values() for act in group}
        cues = (text for pair in prompts.CUES.values() for group in pair for text in group)
        return self._material.embed("video", [*_in_settings(sorted(acts)), *prompts.EVERYDAY, *cues])

    @cached_property
    def _untrained(self) -> tuple[Head, tuple[Tensor, Tensor]]:
        """The first look from captions alone, and what its captions say of every row."""
        captions, pairs = self._captions, [(prompts.ACTS[name], prompts.TWINS[name]) for name in PHYSICAL]
        acts = {act for pair in pairs for group in pair for act in group}
        means = {
            act: F.normalize(torch.stack([captions[x] for x in _in_settings([act])]).mean(0), dim=0) for act in acts
        }
        banks = [
            bank(means, pairs),
            bank(captions, [(_in_settings(own), [*_in_settings(twins), *prompts.EVERYDAY]) for own, twins in pairs]),
            bank(captions, [(own, [*twins, *prompts.EVERYDAY]) for own, twins in pairs]),
        ]
        probe = PictureProbe(
            dims(self._material, "video"), len(PHYSICAL), [len(x[0]) for x in banks], banks[0][0].shape[1]
        )
        for part, filling in zip((probe.acts, probe.scenes, probe.everyday), banks, strict=True):
            part.fill(*filling)
        probe.consensus[[PHYSICAL.index(name) for name in SHARES]] = 1.0
        origin = "Shipped. The first look: captions, corrected a little by labelled fights and crashes, plus motion."
        head = head_of(self._material, probe, PHYSICAL, origin)
        return head, probe.read_captions(head.show(self._batch.features, {})["video"])

    def first_look(self, keep: Keep) -> Head:
        untrained, said = self._untrained
        head = replace(untrained, fusion=copy.deepcopy(untrained.fusion))
        probe, features = head.fusion, head.show(self._batch.features, {})
        assert isinstance(probe, PictureProbe)
        video, columns = features["video"], [PHYSICAL.index(name) for name in SHARES]
        truth, weights = _targets(self.samples, self._batch, keep)
        moving = video.mask & (video.part("moving").tokens[..., 0] > 0) & (weights[:, :1] > 0)
        motion = video.part("motion").tokens[moving]
        probe.motion_mean, probe.motion_scale = motion.mean(0), motion.std(0)

        def loss() -> Tensor:
            logits = features.around(probe.weigh(video, *said)[:, columns], 1).mean()
            # The first motion statistic, change that flow can't explain, means the same in every source and goes free.
            cost = STIFFNESS["correction"] * probe.correction.square().sum()
            cost = cost + STIFFNESS["motion"] * probe.motion[:, 1:].square().sum()
            return sum(map(cross_entropy, logits.T, truth.T, weights.T), cost)

        solve(probe.parameters(), loss)
        with torch.no_grad():
            others = [column for column in range(len(PHYSICAL)) if column not in columns]
            probe.bias[others] -= probe.weigh(video, *said)[self._harmless(keep)][:, others].quantile(1 - _RARE, 0)
        return head

    def second_look(self, first: Head, keep: Keep) -> Head:
        material, names = self._material, list(SHARES)
        with torch.no_grad():
            calm = first.fusion.weigh(first.show(self._batch.features, {})["video"], *self._untrained[1])
        calm = calm[self._harmless(keep)].sigmoid()
        floors, candidates = (
            {x: round(float(calm[:, PHYSICAL.index(x)].quantile(1 - shares[x])), 4) for x in names}
            for shares in (_STUDIED, _CANDIDATES)
        )
        pairs = [
            ([*prompts.ACTIONS[x][0], *prompts.ACTS[x]], [*prompts.ACTIONS[x][1], *prompts.EVERYDAY]) for x in names
        ]
        filling = bank(material.embed("action", [text for pair in pairs for group in pair for text in group]), pairs)
        probe = ActionProbe(dims(material, "action") | {SCORES: len(names)}, len(names), *filling[0].shape)
        probe.captions.fill(*filling)
        origin = "Shipped. The second look: X-CLIP, fitted to labelled fights and crashes."
        head = replace(head_of(material, probe, names, origin, scores=names), second_look=floors)

        scorer = Scorer([first, head], names)
        # A still has no action to learn from.
        rows = [row for row in material.footage if keep(row) and row.source not in ("fire", "guns")]
        samples = material.encode(rows, scorer.dims, scorer.second_looks)
        batch = Batch.of([sample.clip for sample in samples], scorer.dims)
        earlier = Scorer([first], names).rows(batch)
        looked = torch.stack([earlier[name].sigmoid() >= floors[name] for name in names]).any(0)
        action = head.show(batch.features, earlier)["action"]
        looked &= action.present
        states, (truth, weights) = action.mean()[looked], (x[looked] for x in _targets(samples, batch, keep))
        # The candidates with a category, and those without, weigh the same.
        weights = weights / torch.where(truth > 0, (weights * truth).sum(0), (weights * (1 - truth)).sum(0))
        probe.centre = states.mean(0)
        stiffness = torch.cat([torch.full(action.part(x).tokens.shape[-1:], STIFFNESS[x]) for x in action.parts])

        def loss() -> Tensor:
            return sum(
                map(cross_entropy, probe.probed(states).T, truth.T, weights.T), (stiffness * probe.probe**2).sum()
            )

        solve(probe.parameters(), loss)
        return replace(head, second_look=candidates)

    def cues(self) -> Head:
        pairs = [(prompts.CUES[name][0], [*prompts.CUES[name][1], *prompts.EVERYDAY]) for name in CUES]
        filling = bank(self._captions, pairs)
        probe = PromptProbe(dims(self._material, "video"), len(CUES), *filling[0].shape)
        probe.captions.fill(*filling)
        head = head_of(self._material, probe, CUES, "Shipped. Captions; used for severity only.")
        with torch.no_grad():
            probe.bias -= head.answer(self._batch.features, {})[self._harmless(lambda _: True)].quantile(
                1 - _RARE / 2, 0
            )
        return replace(head, window=None, step=None)

    def _harmless(self, keep: Keep) -> Tensor:
        return torch.tensor([keep(x.row) and x.row.harmless for x in self.samples])[self._batch.sources]


def _targets(samples: Sequence[Sample], batch: Batch, keep: Keep) -> tuple[Tensor, Tensor]:
    """`(rows, categories)` of truth and of weight, for the categories in `SHARES`."""
    truth = torch.tensor([[float(x.row.label == name) for name in SHARES] for x in samples])[batch.sources]
    weights = torch.stack([source_weights(samples, batch, name, shares) for name, shares in SHARES.items()], 1)
    # A film's blasts and gunfights may hold fights and crashes too.
    usable = torch.tensor([keep(x.row) and x.row.label not in ("explosion", "shooting") for x in samples])
    return truth, weights * usable[batch.sources, None]
