"""The doubt of lone peaks in pipelines that were saved in format 1."""

import torch
from torch import Tensor

from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import SCORES, Fusion

_PULL = 0.75
_MOST_LOG_ODDS = 1.6


class LonePeakProbe(Fusion):
    """Lowers a lone peak part of the way to its higher neighbour. Nothing is raised, and a long event is untouched."""

    asks_for = (SCORES,)
    context = 1

    def forward(self, features: Features) -> Tensor:
        own = features[SCORES].mean()
        near = features.around(own, self.context)
        neighbours = Tokens(near.tokens[:, ::2], near.mask[:, ::2])
        doubt = (_PULL * (own - neighbours.max())).clamp(0, _MOST_LOG_ODDS)
        return torch.where(neighbours.present[:, None], own - doubt, own)
