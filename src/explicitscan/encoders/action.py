"""What people and things do in a window, as a video model sees it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan.encoders.base import Encoder, Parts
from explicitscan.encoders.framing import find_action, find_content, thumbnails
from explicitscan.encoders.shots import common, find_shots, shot_of
from explicitscan.hub import backbones
from explicitscan.media import Frame
from explicitscan.media.base import resize
from explicitscan.networks.xclip import VideoTower
from explicitscan.segmenter import Window


class ActionEncoder(Encoder[Window]):
    """X-CLIP on 8 frames of a window, cropped to the action. Each half of the window gives one token.

    Halves that lie in different shots are looked at apart, with 4 frames each.
    A token's parts are the `embedding`, which lies in the space of X-CLIP's captions, and a `middle` layer's states.
    """

    default_model = "microsoft/xclip-base-patch32"
    from_hub = True
    concurrent = True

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

    def prepare(self, item: Window) -> list[Tensor]:
        """One clip for both halves, or one for each."""
        if not (count := len(item.frames)):
            return []
        shots, halves = find_shots([frame.gray for frame in item.frames]), (range(count // 2), range(count // 2, count))
        parts = list(dict.fromkeys(shot_of(shots, half) for half in halves))
        if len(parts) > 1:
            parts = list(map(common, parts, halves))
        return [self._clip([item.frames[i] for i in part], self.network.frames // len(parts)) for part in parts]

    def _clip(self, frames: Sequence[Frame], count: int) -> Tensor:
        grays, side = [frame.gray for frame in frames], self.network.side
        content = find_content(grays)
        picks = [len(grays) * (2 * i + 1) // (2 * count) for i in range(count)]
        action = find_action(thumbnails(grays, content))
        box = action.inside(content) if action else content
        images = {pick: resize(box.cut(frames[pick].rgb()), side, side) for pick in set(picks)}
        return torch.from_numpy(np.stack([images[pick] for pick in picks]))

    def forward(self, prepared: Sequence[list[Tensor]]) -> list[Tensor]:
        return [self._tokens(clips) if clips else torch.zeros(0, self.dim) for clips in prepared]

    def _tokens(self, clips: list[Tensor]) -> Tensor:
        embedding, middle = (x.flatten(0, 1).unflatten(0, (2, -1)).mean(1) for x in self.network(torch.stack(clips)))
        # Unit variance in each dimension suits a freshly initialised head.
        return torch.cat([F.normalize(embedding, dim=-1) * embedding.shape[-1] ** 0.5, middle], -1)
