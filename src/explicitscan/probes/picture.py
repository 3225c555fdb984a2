"""The picture's head in pipelines that were saved in format 1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from explicitscan.encoders.motion import MOTION_DIM
from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion
from explicitscan.probes.captions import Captions, embeddings_of

# Everyday captions may fit this much better than a category's before they count against it. With no allowance,
# anything that looks like a security camera gains on everything that doesn't.
_ALLOWANCE = 2.0
# A calm view counts as at most this far below the other, so that an event in half a window isn't averaged away.
_MOST_DOUBT = 2.0


class PictureProbe(Fusion):
    """Captions, corrected a little by labelled video, plus motion.

    A free linear probe learns its training sources' settings and transfers badly. This one starts from violent
    captions against harmless twins in the same settings, and its recipe holds it there.

    Args:
        captions: How many embeddings `acts`, `scenes` and `everyday` hold.
        width: The length of each.
    """

    motion_mean: Tensor
    motion_scale: Tensor
    consensus: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: Sequence[int], width: int) -> None:
        super().__init__(dims, num_categories)
        #: Each act, averaged over settings, against its twins.
        self.acts = Captions(width, num_categories, captions[0])
        #: Each act in each setting, against its twins in each and against everyday life.
        self.scenes = Captions(width, num_categories, captions[1], sharpness=50)
        #: Each act against everyday life. It can only lower a score.
        self.everyday = Captions(width, num_categories, captions[2])
        self.register_buffer("motion_mean", torch.zeros(MOTION_DIM))
        self.register_buffer("motion_scale", torch.ones(MOTION_DIM))
        # How far a category rests on the mean of the main views rather than on the best single view.
        self.register_buffer("consensus", torch.zeros(num_categories))
        self.gain = nn.Parameter(torch.ones(num_categories))
        self.correction = nn.Parameter(torch.zeros(num_categories, width))
        self.motion = nn.Parameter(torch.zeros(num_categories, MOTION_DIM))
        self.stillness = nn.Parameter(torch.zeros(num_categories))
        self.bias = nn.Parameter(torch.zeros(num_categories))

    def forward(self, features: Features) -> Tensor:
        return self.weigh(features["video"], *self.read_captions(features["video"]))

    def read_captions(self, video: Tokens) -> tuple[Tensor, Tensor]:
        """For each view and category: how well the act's captions fit, and what everyday ones take off."""
        seen = embeddings_of(video)
        return (self.acts(seen) + self.scenes(seen)) / 2, (self.everyday(seen) + _ALLOWANCE).clamp(max=0)

    def weigh(self, video: Tokens, acts: Tensor, everyday: Tensor) -> Tensor:
        """The part that is trained."""
        looks = acts * self.gain + embeddings_of(video) @ self.correction.T + everyday
        main, moving = (video.mask & (video.part(name).tokens[..., 0] > 0.5) for name in ("main", "moving"))
        doubted = torch.maximum(looks, Tokens(looks, main).max()[:, None] - _MOST_DOUBT)
        look = torch.lerp(Tokens(looks, video.mask).max(), Tokens(doubted, main).mean(), self.consensus)
        motion = Tokens(((video.part("motion").tokens - self.motion_mean) / self.motion_scale).clamp(-3, 3), moving)
        return look + motion.mean() @ self.motion.T + self.stillness * ~motion.present[:, None] + self.bias
