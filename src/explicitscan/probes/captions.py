"""Comparing pictures with stored captions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from explicitscan.features import Tokens


def embeddings_of(video: Tokens) -> Tensor:
    """`(batch, n, width)` unit vectors of what each view looks like."""
    appearance = video.part("appearance").tokens
    return appearance * appearance.shape[-1] ** -0.5


class Captions(nn.Module):
    """Captions' embeddings, and for each category those that speak for it and those that speak against it.

    Args:
        sharpness: SigLIP's own is about 100. Less lets more captions have a say.
    """

    embeddings: Tensor
    shows: Tensor
    against: Tensor

    def __init__(self, width: int, categories: int, count: int, sharpness: float = 100.0) -> None:
        super().__init__()
        self.sharpness = sharpness
        self.register_buffer("embeddings", torch.zeros(count, width))
        self.register_buffer("shows", torch.zeros(categories, count))
        self.register_buffer("against", torch.zeros(categories, count))

    def __len__(self) -> int:
        return len(self.embeddings)

    def fill(self, embeddings: Tensor, shows: Sequence[Sequence[int]], against: Sequence[Sequence[int]]) -> None:
        """Store unit vectors, and each category's indexes into them."""
        self.embeddings.copy_(embeddings)
        for category, (positive, negative) in enumerate(zip(shows, against, strict=True)):
            self.shows[category, list(positive)] = 1
            self.against[category, list(negative)] = 1

    def forward(self, pictures: Tensor) -> Tensor:
        """`(..., categories)`: how much better each category's captions fit than the others, in log odds."""
        similarity = pictures @ self.embeddings.T * self.sharpness
        weights = (similarity - similarity.amax(-1, keepdim=True)).exp()
        return ((weights @ self.shows.T + 1e-20) / (weights @ self.against.T + 1e-20)).log() * (100 / self.sharpness)
