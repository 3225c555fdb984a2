"""A head that remembers false alarms."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.features import Features
from explicitscan.fusion.base import SCORES, Fusion

# The cosine similarity at which a window starts to count as a look-alike, and at which it counts in full.
_UNLIKE, _ALIKE = 0.92, 0.97


class LookalikeFusion(Fusion):
    """Lowers the logits of windows that resemble a remembered one in every modality that the two share.

    With nothing but false alarms to learn from, a linear correction would lower its category everywhere.

    Args:
        count: How many windows it remembers.
    """

    asks_for = (SCORES,)
    shifts: Tensor

    def __init__(self, dims: dict[str, int], num_categories: int, count: int) -> None:
        super().__init__(dims, num_categories)
        shapes = {name: (count, dim) for name, dim in dims.items() if name != SCORES}
        self.windows = nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})
        self.register_buffer("shifts", torch.zeros(count, num_categories))

    def remember(self, means: dict[str, Tensor], shifts: Tensor) -> None:
        """Store some windows' mean tokens, and `(windows, categories)` of what to add to their logits."""
        self.shifts.copy_(shifts)
        for name, stored in self.windows.items():
            stored.data.copy_(F.normalize(means[name], dim=1))

    def forward(self, features: Features) -> Tensor:
        shared = torch.stack([features[name].present[:, None] & x.any(1) for name, x in self.windows.items()])
        cosines = torch.stack([F.normalize(features[name].mean(), dim=1) @ x.T for name, x in self.windows.items()])
        likeness = (cosines.masked_fill(~shared, 1).amin(0) - _UNLIKE) / (_ALIKE - _UNLIKE)
        return features[SCORES].mean() + ((likeness.clamp(0, 1) * shared.any(0))[..., None] * self.shifts).amin(1)
