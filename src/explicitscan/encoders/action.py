"""What people and things do in a window, as a video model sees it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.encoders.base import Encoder, Parts
from explicitscan.encoders.framing import find_action, find_content, thumbnails
from explicitscan.hub import backbones
from explicitscan.media.base import resize
from explicitscan.networks.xclip import VideoTower
from explicitscan.segmenter import Window


class ActionEncoder(Encoder[Window]):
    """X-CLIP on 8 frames of a window, cropped to the action. Each half of the window gives one token.

    A token's parts are the `embedding`, which lies in the space of X-CLIP's captions, and a `middle` layer's states.
    """

    default_model = "microsoft/xclip-base-patch32"
    from_hub = True
    batch_size = 2

    @cached_property
    def _widths(self) -> tuple[int, int]:
        config = backbones.read_config(self.model)
        return config["projection_dim"], 2 * config["vision_config"]["hidden_size"]

    @property
    def dim(self) -> int:
        return sum(self._widths)

    @property
    def parts(self) -> Parts:
        return {"embedding": [0, self._widths[0]], "middle": [self._widths[0], None]}

    def build(self) -> VideoTower:
        return backbones.read(self.model, lambda folder: VideoTower(folder, self.compute))

    def prepare(self, item: Window) -> Tensor | None:
        if not item.frames:
            return None
        grays = [frame.gray for frame in item.frames]
        content = find_content(grays)
        count, side = self.network.frames, self.network.side
        picks = [len(grays) * (2 * i + 1) // (2 * count) for i in range(count)]
        action = find_action(thumbnails(grays, content))
        box = action.inside(content) if action else content
        images = {pick: resize(box.cut(item.frames[pick].rgb()), side, side) for pick in set(picks)}
        return torch.from_numpy(np.stack([images[pick] for pick in picks]))

    def forward(self, prepared: Sequence[Tensor | None]) -> list[Tensor]:
        clips = [clip for clip in prepared if clip is not None]
        halves = []
        if clips:
            embedding, middle = (x.unflatten(1, (2, -1)).mean(2) for x in self.network(torch.stack(clips)))
            # Unit variance in each dimension suits a freshly initialised head.
            halves = list(torch.cat([F.normalize(embedding, dim=-1) * embedding.shape[-1] ** 0.5, middle], -1))
        return [torch.zeros(0, self.dim) if clip is None else halves.pop(0) for clip in prepared]
