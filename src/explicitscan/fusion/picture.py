"""The picture half of the shipped head."""

import torch
from torch import Tensor, nn

from explicitscan.encoders.motion import MOTION_DIM
from explicitscan.encoders.video import EXTRA_DIM
from explicitscan.fusion.base import Features, Tokens
from explicitscan.fusion.prompts import PromptFusion


class PictureFusion(PromptFusion):
    """Captions, corrected a little by labelled video, plus motion.

    A free linear probe learns its training sources' settings and transfers badly. This one starts from the direction
    between violent captions and their harmless twins, and `penalty` holds it there.
    """

    direction: Tensor
    motion_mean: Tensor
    motion_scale: Tensor
    consensus: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, captions: int) -> None:
        super().__init__(dims, num_categories, captions)
        self.register_buffer("direction", torch.zeros(num_categories, self.captions.shape[1]))
        self.register_buffer("motion_mean", torch.zeros(MOTION_DIM))
        self.register_buffer("motion_scale", torch.ones(MOTION_DIM))
        # How far a category rests on the mean of the main views rather than on the best single view.
        self.register_buffer("consensus", torch.zeros(num_categories))
        self.direction_gain = nn.Parameter(torch.zeros(num_categories))
        self.correction = nn.Parameter(torch.zeros_like(self.direction))
        self.motion = nn.Parameter(torch.zeros(num_categories, MOTION_DIM))
        self.stillness = nn.Parameter(torch.zeros(num_categories))
        #: What `penalty` charges for the correction and for the motion weights.
        self.stiffness = (0.0, 0.0)

    def forward(self, features: Features) -> Tensor:
        video = features["video"]
        embeddings = self.embeddings(video)
        weights = self.direction * self.direction_gain[:, None] + self.correction
        looks = self.margins(embeddings) * self.gain + embeddings @ weights.T
        main, moving = (video.mask & (video.tokens[..., column] > 0.5) for column in (-EXTRA_DIM, 1 - EXTRA_DIM))
        look = torch.lerp(Tokens(looks, video.mask).max(), Tokens(looks, main).mean(), self.consensus)
        motion = Tokens(((video.tokens[..., -MOTION_DIM:] - self.motion_mean) / self.motion_scale).clamp(-3, 3), moving)
        return look + motion.mean() @ self.motion.T + self.stillness * ~motion.present[:, None] + self.bias

    def penalty(self) -> Tensor:
        return self.stiffness[0] * self.correction.square().sum() + self.stiffness[1] * self.motion.square().sum()
