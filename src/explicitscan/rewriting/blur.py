"""A blur that can't be undone."""

import av
import cv2
import numpy as np

from explicitscan.media.base import fit

# All that is left of a picture is this many colours along its longer side.
_CELLS = 5
_PIXELS_A_CELL = 32


def blur(image: np.ndarray) -> np.ndarray:
    """Average an image down to a few cells, and blend those smoothly back to its size."""
    height, width = image.shape[:2]
    columns, rows = fit(width, height, _CELLS)
    cells = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    # Interpolation alone leaves the grid showing.
    blocks = cells.repeat(_PIXELS_A_CELL, 0).repeat(_PIXELS_A_CELL, 1)
    smooth = cv2.GaussianBlur(blocks, (0, 0), _PIXELS_A_CELL / 2, borderType=cv2.BORDER_REFLECT)
    return cv2.resize(np.rint(smooth).astype(image.dtype), (width, height), interpolation=cv2.INTER_LINEAR_EXACT)


def blur_planes(frame: av.VideoFrame) -> None:
    """Blur a planar frame in place, which keeps its depth, colour and field order."""
    # The decoder may still need the pixels.
    frame.make_writable()
    sample = np.dtype("<u2" if frame.format.components[0].bits > 8 else "u1")
    for plane in frame.planes:
        rows = np.frombuffer(memoryview(plane), sample).reshape(-1, plane.line_size // sample.itemsize)
        pixels = rows[: plane.height, : plane.width]
        pixels[:] = blur(pixels)
