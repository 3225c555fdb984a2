"""Cuts inside a window. Motion and crops that span one describe the cut, and not what happens on either side."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

_SIDE = 12
# A cut changes a coarse picture by this many grey levels, and by several times what the motion around it does.
_LEAST_CHANGE, _TIMES_USUAL = 18.0, 2.5


def find_shots(grays: Sequence[np.ndarray]) -> list[range]:
    """The runs of frames between cuts."""
    if len(grays) < 4:
        return [range(len(grays))]
    # Every fourth pixel is plenty for so coarse a picture.
    coarse = np.stack([cv2.resize(x[::4, ::4], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for x in grays])
    changes = np.abs(np.diff(coarse.astype(np.int16), axis=0)).mean((1, 2))
    cuts = [i + 1 for i, x in enumerate(changes) if x > _LEAST_CHANGE and x > _TIMES_USUAL * _usual(changes, i)]
    return [range(first, stop) for first, stop in pairwise([0, *cuts, len(grays)])]


def _usual(changes: np.ndarray, index: int) -> float:
    return float(np.median(np.concatenate([changes[max(index - 3, 0) : index], changes[index + 1 : index + 4]])))


def shot_of(shots: Sequence[range], part: range) -> range:
    """The shot that fills most of some frames."""
    return max(shots, key=lambda shot: len(common(shot, part)))


def common(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
