"""The shipped fusion against a simple sum and the paper's three, on long footage: python -m benchmarks.fusions

All are trained on the same composed scenes. Each of the paper's corrects the simple sum, from the tokens of the picture
and the sound and from the earlier scores of five seconds.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.long_footage import HEADER, RATES, Footage, Measure
from explicitscan import Fusion
from explicitscan.features import Features
from explicitscan.fusion.base import ALL_SCORES
from explicitscan.fusion.named import architecture
from explicitscan.scoring import Head
from explicitscan.training.fitting import seeded
from recipes.build import Recipe, arguments
from recipes.composing import Scene
from recipes.joining import Scenes, calibrated, train_fusion
from recipes.material import Material
from recipes.shared_data import FOLDS

_STEPS, _SCENES_A_STEP = 150, 96
# The paper's fusions normalise each token, which would lose the level of the scores but for a constant beside them.
_ANCHOR = 10.0


class Corrected(Fusion):
    """A fixed sum, plus one of the paper's fusions that starts at zero."""

    context = 2

    def __init__(self, summed: Fusion, paper: str) -> None:
        super().__init__(summed.dims, summed.num_categories)
        self.summed = summed.requires_grad_(False)
        self.paper = architecture(paper)(self.dims | {ALL_SCORES: self.dims[ALL_SCORES] + 1}, self.num_categories)
        for parameter in self.paper.classifier[-1].parameters():
            parameter.data.zero_()

    def forward(self, features: Features) -> Tensor:
        scores = features.around(F.pad(features[ALL_SCORES].mean(), (0, 1), value=_ANCHOR), self.context)
        return self.summed(features) + self.paper(replace(features, streams=features.streams | {ALL_SCORES: scores}))


def train_paper(summed: Head, paper: str, composed: Sequence[Scene]) -> Head:
    with seeded(0):
        head = replace(summed, fusion=Corrected(summed.fusion, paper))
        optimizer = torch.optim.AdamW(head.fusion.paper.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, _STEPS, pct_start=0.1)
        for _ in range(_STEPS):
            scenes = Scenes([composed[i] for i in torch.randint(len(composed), (_SCENES_A_STEP,))], head)
            optimizer.zero_grad()
            scenes.loss(head.fusion(scenes.features)).backward()
            optimizer.step()
            schedule.step()
    groups = (Scenes(composed[i : i + 256], head) for i in range(0, len(composed), 256))
    with torch.no_grad():
        logits = [x for scenes in groups for x in head.fusion.eval()(scenes.features).split(scenes.sizes)]
    return calibrated(head, list(zip(composed, logits, strict=True)))


def compare(recipe: Recipe) -> None:
    footage, folds = Footage(recipe), range(len(FOLDS))
    scenes = [[scene for scene in recipe.scenes if scene.fold != fold] for fold in folds]
    sums = [train_fusion(recipe.material, own, learn=False) for own in scenes]
    print(HEADER)
    for name in ("shipped", "simple sum", "concatenation", "unified", "combinatorial"):
        if name == "shipped":
            heads = [recipe.violence(fold)[-1] for fold in folds]
        else:
            heads = sums if name == "simple sum" else [train_paper(sums[i], name, scenes[i]) for i in folds]
        measure = Measure(footage, [[*recipe.probes(fold), heads[fold]] for fold in folds])
        for rate in RATES:
            print(measure.row(f"{name}, at most {rate}", measure.shifted(measure.shift_for(rate))), flush=True)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(Recipe(Material(options.data, options.work)))
