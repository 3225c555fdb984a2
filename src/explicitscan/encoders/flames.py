"""How much of the picture burns. It goes by colour alone, so it means something only where an explosion was found."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from explicitscan.encoders.base import Encoder
from explicitscan.encoders.framing import find_content
from explicitscan.segmenter import Window

_SIDE = 128
_EVERY = 2
# From red to yellow in OpenCV's hue, saturation and value. Sand and skin are duller than this.
_FLAME = np.array([0, 100, 205]), np.array([32, 255, 255])
# A fire's core is too bright to have much colour. So are a sky and a lamp, so it counts only beside as much flame.
_CORE = np.array([10, 20, 240]), np.array([40, 99, 255])


class FlameEncoder(Encoder[Window]):
    """Gives the share of the picture, less any black bars, that has the colours of fire, in every other frame."""

    default_model = "colours"
    dim = 1
    concurrent = True

    def build(self) -> nn.Module:
        return nn.Identity()

    def prepare(self, item: Window) -> list[float]:
        if not (frames := item.frames[::_EVERY]):
            return []
        content = find_content([frame.gray for frame in frames])
        return [_share(content.cut(frame.rgb(_SIDE))) for frame in frames]

    def times(self, item: Window, prepared: list[float]) -> list[float]:
        return [frame.time - item.start for frame in item.frames[::_EVERY]]

    def forward(self, prepared: Sequence[list[float]]) -> list[Tensor]:
        return [torch.tensor(shares).view(-1, 1) for shares in prepared]


def _share(image: np.ndarray) -> float:
    colours = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    flame, core = (float(np.mean(cv2.inRange(colours, *bounds) > 0)) for bounds in (_FLAME, _CORE))
    return flame + min(core, flame)
