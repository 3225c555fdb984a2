"""The head for the six physical categories in pipelines that were saved in format 1."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.categories import PHYSICAL
from explicitscan.features import Features
from explicitscan.fusion.base import NOTHING, Fusion
from explicitscan.probes.picture import PictureProbe
from explicitscan.probes.pooled import PooledProbe

AUDIBLE = [PHYSICAL.index("shooting"), PHYSICAL.index("explosion")]
# What a bang's logit gains from a picture that shows nothing of the kind, and from one that plainly does. No labelled
# data pairs the two, so this is a rule.
_CALM, _IN_VIEW = -1.0, 2.0


class ViolenceFusion(Fusion):
    """Joins a picture head and a sound head that were trained apart.

    Either may flag a window alone, and neither can learn anything from whether the other's modality is present.
    """

    def __init__(self, dims: dict[str, int], num_categories: int, captions: Sequence[int], width: int) -> None:
        super().__init__(dims, num_categories)
        self.picture = PictureProbe(dims, num_categories, captions, width)
        #: Gives two logits: whether there is a bang, and whether it is a shot rather than a blast.
        self.sound = PooledProbe(dims, 2, "audio", each_token=False)

    def forward(self, features: Features) -> Tensor:
        seen, heard = features["video"].present[:, None], features["audio"].present[:, None]
        logits = torch.where(seen, self.picture(features), NOTHING)
        picture = logits[:, AUDIBLE]
        bang, shot = self.sound(features).split(1, 1)
        # The likelier kind takes the whole bang, so that doubt between the two can't hide it.
        kinds = bang - 2 * F.relu(torch.cat([-shot, shot], 1))
        support = _CALM + (_IN_VIEW - _CALM) * torch.sigmoid(picture + 1)
        sound = torch.where(heard, kinds + support * seen, NOTHING)
        return logits.index_copy(1, torch.tensor(AUDIBLE), torch.logaddexp(picture, sound))
