"""The head of a stream that already gives scores, as a classifier does."""

from torch import Tensor

from explicitscan.features import Features
from explicitscan.fusion.base import Fusion


class HighestProbe(Fusion):
    """Scores a window by its highest frame, in a stream whose tokens are each category's probability."""

    def forward(self, features: Features) -> Tensor:
        (stream,) = self.dims
        return features[stream].max(0).logit(1e-6)
