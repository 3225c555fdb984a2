"""The shipped first look, which sees every second of the picture."""

import torch
from torch import Tensor, nn

from explicitscan.encoders.motion import MOTION_DIM
from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion
from explicitscan.probes.captions import Captions, embeddings_of

# A calm view counts as at most this far below the other, so that an event in half a window isn't averaged away.
_MOST_DOUBT = 2.0
# Dancers and players move as wildly as fighters, so motion can clear a picture, but do little against it.
_MOST_FROM_MOTION = 0.3


class AppearanceProbe(Fusion):
    """How much better violent captions fit a second's views than harmless ones, less what calm motion takes off.

    A probe that is fitted to the views learns its sources' settings, and does worse on new ones.

    Args:
        captions: How many caption embeddings it holds.
        width: The length of each.
    """

    direction: Tensor
    consensus: Tensor
    restless: Tensor
    motion_mean: Tensor
    motion_scale: Tensor
    bias: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int, width: int) -> None:
        super().__init__(dims, num_categories)
        self.captions = Captions(width, num_categories, captions, sharpness=60)
        # From the mean of a category's harmless twins to the mean of its own captions, where that helps.
        self.register_buffer("direction", torch.zeros(num_categories, width))
        # How far a category rests on the mean of the main views rather than on the best single view.
        self.register_buffer("consensus", torch.zeros(num_categories))
        # How much motion counts in each category.
        self.register_buffer("restless", torch.zeros(num_categories))
        self.register_buffer("motion_mean", torch.zeros(MOTION_DIM))
        self.register_buffer("motion_scale", torch.ones(MOTION_DIM))
        self.register_buffer("bias", torch.zeros(num_categories))
        self.motion = nn.Linear(MOTION_DIM + 1, 1)

    def forward(self, features: Features) -> Tensor:
        video = features["video"]
        seen = embeddings_of(video)
        looks, main = self.captions(seen) + seen @ self.direction.T, _marked(video, "main")
        doubted = torch.maximum(looks, Tokens(looks, main).max()[:, None] - _MOST_DOUBT)
        look = torch.lerp(Tokens(looks, video.mask).max(), Tokens(doubted, main).mean(), self.consensus)
        return look + self.restless * self.motion(self.movement(video)).clamp(max=_MOST_FROM_MOTION) + self.bias

    def movement(self, video: Tokens) -> Tensor:
        """Each second's standardised motion statistics, and whether nothing moves."""
        scaled = (video.part("motion").tokens - self.motion_mean) / self.motion_scale
        motion = Tokens(scaled.clamp(-3, 3), _marked(video, "moving"))
        return torch.cat([motion.mean(), ~motion.present[:, None]], 1)


def _marked(video: Tokens, part: str) -> Tensor:
    return video.mask & (video.part(part).tokens[..., 0] > 0.5)
