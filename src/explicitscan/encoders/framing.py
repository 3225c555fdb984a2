"""Where to look: inside any black bars, and at what moves once the camera's own motion is taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import cv2
import numpy as np

from explicitscan.media.base import resize

_SEARCH_SIDE = 160
_NOISE = 8
_BORDER_LEVEL = 20
# A crop reaches this many standard deviations of the motion each way. Tighter and wider crops both did worse.
_REACH = 1.9
# The mean difference in grey levels that marks another shot.
_OTHER_SHOT = 48


@dataclass(frozen=True)
class Box:
    """A part of a picture, as fractions of its width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def cut(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        top, left = min(round(self.top * height), height - 1), min(round(self.left * width), width - 1)
        return image[top : max(round(self.bottom * height), top + 1), left : max(round(self.right * width), left + 1)]

    @property
    def close_up(self) -> bool:
        """Whether it leaves out a good part of the picture in both directions."""
        return max(self.right - self.left, self.bottom - self.top) < 0.9

    def inside(self, outer: "Box") -> "Box":
        """This box, given as fractions of `outer`, as fractions of the whole picture."""
        width, height = outer.right - outer.left, outer.bottom - outer.top
        return Box(
            outer.left + self.left * width,
            outer.top + self.top * height,
            outer.left + self.right * width,
            outer.top + self.bottom * height,
        )


def find_content(grays: Sequence[np.ndarray]) -> Box:
    """The picture without its black bars."""
    height, width = grays[0].shape
    lit = reduce(np.maximum, (resize(gray, width, height) for gray in grays)) > _BORDER_LEVEL
    rows, columns = np.flatnonzero(lit[:, ::4].mean(1) > 0.02), np.flatnonzero(lit[::4].mean(0) > 0.02)
    if len(rows) < height / 8 or len(columns) < width / 8:
        return Box()
    return Box(columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height)


def thumbnails(grays: Sequence[np.ndarray], box: Box) -> np.ndarray:
    """Small copies of one part of each frame, all of one size."""
    height, width = box.cut(grays[0]).shape
    width, height = (max(round(side * _SEARCH_SIDE / max(width, height)), 16) for side in (width, height))
    return np.stack([resize(box.cut(gray), width, height) for gray in grays])


def change(before: np.ndarray, after: np.ndarray) -> float:
    """The share of two thumbnails' pixels that differ by more than noise."""
    if before.shape != after.shape:
        return 1.0
    return np.count_nonzero(cv2.absdiff(before, after) > _NOISE + 4) / before.size


def missed_shot(thumbs: np.ndarray, picks: Sequence[int]) -> int | None:
    """The thumbnail that is least like any of those picked, if it is from another shot."""
    coarse = np.stack([cv2.resize(thumb, (8, 8), interpolation=cv2.INTER_AREA) for thumb in thumbs]).astype(np.int16)
    novelty = np.min([np.abs(coarse - coarse[pick]).mean((1, 2)) for pick in picks], 0)
    return int(novelty.argmax()) if novelty.max() > _OTHER_SHOT else None


def _camera_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The affine map that most of the picture follows, or None if the camera is still."""
    if change(before, after) < 0.06:
        return None
    height, width = before.shape
    grid = np.meshgrid(np.linspace(0.07, 0.93, 7) * width, np.linspace(0.1, 0.9, 5) * height)
    points = np.stack(grid, -1).reshape(-1, 1, 2).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(15, 15), maxLevel=2)
    tracked = found[:, 0] > 0
    if tracked.sum() < 6:
        return None
    return cv2.estimateAffinePartial2D(points[tracked], moved[tracked], ransacReprojThreshold=0.7, maxIters=60)[0]


def _activity(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """What changes between two thumbnails that the camera doesn't explain."""
    difference = cv2.absdiff(before, after)
    camera = _camera_motion(before, after)
    if camera is not None:
        steadied = before.copy()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(after, camera, before.shape[::-1], steadied, flags, cv2.BORDER_TRANSPARENT)
        # Captions and logos stay put while the camera moves.
        difference = np.minimum(difference, cv2.absdiff(before, steadied))
    return np.clip(difference, _NOISE, 48) - _NOISE


def find_action(thumbs: np.ndarray) -> Box | None:
    """A square around the strongest motion, or None if nothing moves."""
    if len(thumbs) < 2 or np.ptp(thumbs, axis=0).max() <= _NOISE:
        return None
    energy: Any = np.mean([_activity(thumbs[i], thumbs[i + 1]) for i in range(len(thumbs) - 1)], 0, dtype=np.float32)
    height, width = energy.shape
    short = min(height, width)
    energy = cv2.blur(energy, (5, 5))
    if energy.max() < 0.5:
        return None
    energy = energy**2
    # Start at the densest place, then settle on the mean and spread of the motion near it. Unlike a search over
    # boxes, this moves smoothly with the picture, so a re-encoded copy gets the same crop.
    _, _, _, (peak_x, peak_y) = cv2.minMaxLoc(
        cv2.blur(energy, (short // 3, short // 3), borderType=cv2.BORDER_CONSTANT)
    )
    x, y, spread = float(peak_x), float(peak_y), short / 5
    xs, ys = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)
    for _ in range(4):
        near = energy * np.exp(-(((ys - y) / spread / 2.5) ** 2))[:, None] * np.exp(-(((xs - x) / spread / 2.5) ** 2))
        near /= near.sum() + 1e-12
        along_x, along_y = near.sum(0), near.sum(1)
        x, y = float((along_x * xs).sum()), float((along_y * ys).sum())
        spread = max(float(max((along_x * (xs - x) ** 2).sum(), (along_y * (ys - y) ** 2).sum())) ** 0.5, short / 16)
    side = min(max(2 * _REACH * spread + short / 10, short / 4), short)
    left, top = min(max(x - side / 2, 0), width - side), min(max(y - side / 2, 0), height - side)
    return Box(left / width, top / height, (left + side) / width, (top + side) / height)
