"""A window's picture becomes tokens: SigLIP 2 views of the action and the scene, each with its motion."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explicitscan.encoders.base import Encoder, Parts
from explicitscan.encoders.framing import Box, change, find_action, find_content, missed_shot, thumbnails
from explicitscan.encoders.memory import Memory
from explicitscan.encoders.motion import MOTION_DIM, describe_motion
from explicitscan.encoders.shots import common, find_shots, shot_of
from explicitscan.hub import backbones
from explicitscan.media import Frame
from explicitscan.media.base import resize
from explicitscan.networks.precision import Device
from explicitscan.networks.siglip import PictureTower
from explicitscan.segmenter import Window
from explicitscan.threads import wait

_EXTRA_DIM = 2 + MOTION_DIM
# On a CPU, a larger batch no longer fits the cache and is a third slower.
_BATCH = 4
_REMEMBERED = 6
# The share of a view's pixels that may change before it is encoded again. The scene behind two close-ups may change
# more, since they cover whatever moves.
_SAME, _SAME_SCENE = 0.002, 0.1
_SCENE_SECONDS = 10.0


@dataclass(eq=False)
class View:
    """A part of one frame that SigLIP is to look at."""

    frame: Frame
    box: Box
    main: bool = True
    motion: np.ndarray | None = None
    tolerance: float = _SAME

    @cached_property
    def thumb(self) -> np.ndarray:
        return resize(self.box.cut(self.frame.gray), 96, 96)

    def extras(self) -> Tensor:
        motion = np.zeros(MOTION_DIM) if self.motion is None else self.motion
        return torch.tensor([self.main, self.motion is not None, *motion], dtype=torch.float32)


@dataclass(eq=False)
class _Seen:
    thumb: np.ndarray
    time: float
    #: Another thread may still be working on it.
    embedding: Future[Tensor] = field(default_factory=Future)

    def stands_for(self, view: View) -> bool:
        recent = abs(view.frame.time - self.time) < _SCENE_SECONDS
        return change(self.thumb, view.thumb) <= (view.tolerance if recent else _SAME)


def choose_views(window: Window) -> list[View]:
    """One main view from each half of the window, the scene if both are close-ups, and any shot that they miss."""
    frames = window.frames
    if not frames:
        return []
    grays, count = [frame.gray for frame in frames], len(frames)
    shots, middle = find_shots(grays), count // 2
    halves = (range(middle + 1), range(middle, count)) if count >= 6 else (range(count),) * 2
    owners = [shot_of(shots, half) for half in halves]
    contents = {shot: find_content([grays[i] for i in shot]) for shot in {*owners, range(count)}}
    views, picks = [], []
    for order, (usual, half, shot) in enumerate(zip((count // 4, 3 * count // 4), halves, owners, strict=True)):
        own, content = common(half, shot), contents[shot]
        picks.append(usual if usual in own else own[len(own) // 2])
        view, moving = View(frames[picks[-1]], content), [grays[i] for i in own]
        if action := find_action(thumbnails(moving, content)):
            # Where motion fills the frame, the first view takes all of it and the second its busiest square.
            view.box = action.inside(content) if action.close_up or order else content
            if len(own) >= 3:
                view.motion = describe_motion(moving, [frames[i].time for i in own], action.inside(content))
        views.append(view)
    if all(view.box != contents[shot] for view, shot in zip(views, owners, strict=True)):
        views.append(View(frames[picks[0]], contents[owners[0]], main=False, tolerance=_SAME_SCENE))
    whole = contents[range(count)]
    if (missed := missed_shot(thumbnails(grays, whole), picks)) is not None:
        views.append(View(frames[missed], whole, main=False))
    return views


class VideoEncoder(Encoder[Window]):
    """Encodes a window's frames as two to four tokens. A window without frames gives none.

    A token is one view. Its parts are `appearance`, whether it is a `main` view, whether it is `moving`, and `motion`.

    Args:
        reuse: Skip SigLIP for a view that looks the same as one just seen.
    """

    default_model = "google/siglip2-base-patch16-224"
    from_hub = True
    concurrent = True

    def __init__(
        self, model: str | None = None, *, reuse: bool = True, device: Device = None, precision: str = "auto"
    ) -> None:
        super().__init__(model, device=device, precision=precision)
        self.reuse = reuse

    def config(self) -> dict[str, Any]:
        return super().config() | {"reuse": self.reuse}

    @cached_property
    def dim(self) -> int:
        return backbones.read_config(self.model).get("vision_config", {}).get("hidden_size", 768) + _EXTRA_DIM

    @property
    def parts(self) -> Parts:
        edges = pairwise([0, -_EXTRA_DIM, 1 - _EXTRA_DIM, -MOTION_DIM, None])
        return dict(zip(("appearance", "main", "moving", "motion"), map(list, edges), strict=True))

    def build(self) -> PictureTower:
        return backbones.read(self.model, lambda folder: PictureTower(folder, self.compute))

    def prepare(self, item: Window) -> list[View]:
        return choose_views(item)

    def times(self, item: Window, prepared: list[View]) -> list[float]:
        return [view.frame.time - item.start for view in prepared]

    def forward(self, prepared: Sequence[list[View]]) -> list[Tensor]:
        embeddings = self._embed([view for views in prepared for view in views])
        parts = embeddings.split([len(views) for views in prepared])
        return [_tokens(views, list(part), self.dim) for views, part in zip(prepared, parts, strict=True)]

    def run(self, prepared: Sequence[list[View]], memory: Memory) -> list[Tensor]:
        if not self.reuse:
            return super().run(prepared, memory)
        with memory.turn() as notes:
            recent = notes.setdefault("seen", deque(maxlen=_REMEMBERED))
            matches, new = _match([view for views in prepared for view in views], recent)
        for view, embedding in zip(new, self._embed(new).cpu(), strict=True):
            matches[view].embedding.set_result(embedding)
        return [_tokens(views, [wait(matches[view].embedding) for view in views], self.dim) for views in prepared]

    def _embed(self, views: Sequence[View]) -> Tensor:
        if not views:
            return torch.zeros(0, self.dim - _EXTRA_DIM)
        side = self.network.side
        images = torch.from_numpy(np.stack([resize(view.box.cut(view.frame.rgb()), side, side) for view in views]))
        size = _BATCH if self.compute.device.type == "cpu" else 16 * _BATCH
        return torch.cat(self._each(self.network, images.split(size)))


def _match(views: Sequence[View], recent: deque[_Seen]) -> tuple[dict[View, _Seen], list[View]]:
    """What stands for each view, and the views that nothing stood for until now."""
    matches, new = {}, []
    for view in views:
        seen = next((seen for seen in reversed(recent) if seen.stands_for(view)), None)
        if seen:
            recent.remove(seen)
        else:
            new.append(view)
        matches[view] = seen or _Seen(view.thumb, view.frame.time)
        recent.append(matches[view])
    return matches, new


def _tokens(views: Sequence[View], embeddings: Sequence[Tensor], dim: int) -> Tensor:
    # Unit variance in each dimension suits a freshly initialised head.
    rows = [
        torch.cat([x * len(x) ** 0.5, view.extras().to(x.device)]) for view, x in zip(views, embeddings, strict=True)
    ]
    return torch.stack(rows) if rows else torch.zeros(0, dim)
