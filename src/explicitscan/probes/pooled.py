"""A small network over one modality, which the shipped heads use for sound and for threats."""

import torch
from torch import Tensor, nn

from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion


class PooledProbe(Fusion):
    """Standardises one modality's tokens and applies one hidden layer.

    Args:
        modality: The one that it reads.
        each_token: Judge each token alone and take the highest, as suits sentences. Otherwise judge the tokens' mean
            and maximum, as suits the moments of a sound.
    """

    mean: Tensor
    scale: Tensor

    def __init__(
        self, dims: dict[str, int], num_categories: int, modality: str, each_token: bool, width: int = 64
    ) -> None:
        super().__init__(dims, num_categories)
        self.modality, self.each_token = modality, each_token
        self.register_buffer("mean", torch.zeros(dims[modality]))
        self.register_buffer("scale", torch.ones(dims[modality]))
        inputs = dims[modality] * (1 if each_token else 2)
        self.network = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, num_categories)
        )

    def standardise(self, tokens: Tensor) -> None:
        """Take each dimension's mean and spread from `(n, dim)` training tokens."""
        spread = tokens.std(0)
        self.mean, self.scale = tokens.mean(0), spread + 0.05 * spread.mean()

    def forward(self, features: Features) -> Tensor:
        given = features[self.modality]
        if self.each_token:
            return Tokens(self.network((given.tokens - self.mean) / self.scale), given.mask).max()
        return self.network(self.pool(given))

    def pool(self, given: Tokens) -> Tensor:
        """The standardised tokens' mean, and how far their maximum lies above it."""
        tokens = Tokens((given.tokens - self.mean) / self.scale, given.mask)
        mean = tokens.mean()
        return torch.cat([mean, tokens.max(floor=-10) - mean], 1)
