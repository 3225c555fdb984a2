"""How the contents of a crop move. Speeds are in crop widths a second, so distance and frame rate cancel."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from explicitscan.encoders.framing import Box
from explicitscan.media.base import resize

MOTION_DIM = 14
_SIDE = 64
_STRIDE = 4
_GRID = np.stack(np.meshgrid(np.arange(_SIDE), np.arange(_SIDE)), -1).astype(np.float32)
_CENTRE = np.exp(-((_GRID - _SIDE / 2) ** 2).sum(-1) / (_SIDE / 3) ** 2)
_CENTRE /= _CENTRE.mean()


def describe_motion(grays: Sequence[np.ndarray], times: Sequence[float], box: Box) -> np.ndarray:
    """Statistics of the optical flow inside `box`, over three or more frames."""
    crops = [resize(box.cut(gray), _SIDE, _SIDE) for gray in grays]
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(1)
    pairs = list(pairwise(crops))
    flow = np.stack([solver.calc(before, after, None) for before, after in pairs])  # type: ignore[call-overload]
    contrast = float(np.std(crops)) + 5
    changed = np.array([cv2.absdiff(before, after).mean() for before, after in pairs])
    # What flow can't explain: limbs that flail and bodies that cover each other.
    unexplained = np.stack(
        [
            cv2.absdiff(cv2.remap(after, _GRID + field, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), before)
            for (before, after), field in zip(pairs, flow, strict=True)
        ]
    )

    sparse = slice(_STRIDE // 2, None, _STRIDE)
    seconds = np.maximum(np.diff(times), 0.02).astype(np.float32)
    velocity = flow[:, sparse, sparse] / (_SIDE * seconds[:, None, None, None])
    drift = np.median(velocity.reshape(len(pairs), -1, 2), 1)
    velocity -= drift[:, None, None]
    speed, acceleration = _length(velocity), _length(np.diff(velocity, axis=0))
    roughness = _length(np.diff(velocity, axis=1)).mean() + _length(np.diff(velocity, axis=2)).mean()
    centre, typical = _CENTRE[sparse, sparse], speed.mean() + 0.02
    return np.array(
        [
            _level((unexplained * _CENTRE).mean((1, 2)) / contrast),
            _level(changed / contrast),
            _level(speed.mean((1, 2))),
            _level((acceleration * centre).mean((1, 2))),
            _level(_length(drift)),
            _level(_length(np.diff(drift, axis=0))),
            unexplained.mean() / (changed.mean() + 0.3),
            roughness / typical,
            acceleration.mean() / typical,
            _length(velocity.mean(0)).mean() / typical,  # High for walking, low for going to and fro.
            _length(velocity.mean((1, 2))).mean() / typical,  # High if everything goes one way.
            speed.mean((1, 2)).std() / typical,
            (speed * centre).mean() / typical,
            (velocity[1:] * velocity[:-1]).sum(-1).mean() / ((speed**2).mean() + 1e-3),
        ],
        np.float32,
    )


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def _level(series: np.ndarray) -> float:
    """The median, which a cut between shots doesn't move, on a log scale centred near zero."""
    return float(np.log(np.median(series) + 0.01)) + 2.5
