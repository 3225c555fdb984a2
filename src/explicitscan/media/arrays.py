"""Frames and samples as applications hold them, in any usual layout and range."""

from typing import Any

import av
import cv2
import numpy as np

from explicitscan.errors import MediaError
from explicitscan.media.base import RGB_SIDE, Frame, fit, resize
from explicitscan.media.container import MAX_PIXELS
from explicitscan.media.sound import downmix

_MAX_CHANNELS = 32


def to_numpy(array: Any) -> np.ndarray:
    if hasattr(array, "asnumpy"):
        return array.asnumpy()
    if hasattr(array, "detach"):
        array = array.detach().cpu()
        return (array.float() if array.is_floating_point() else array).numpy()
    return np.asarray(array)


def to_rgb(frame: Any) -> np.ndarray:
    image = to_numpy(frame)
    if image.ndim == 3 and image.shape[0] in (1, 3, 4) and image.shape[2] not in (1, 3, 4):
        image = image.transpose(1, 2, 0)
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] not in (1, 3, 4) or min(image.shape[:2]) < 5:
        raise MediaError(f"Each frame must be (height, width, 3), not {image.shape}. Put a single image in a list.")
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise MediaError(f"The frames are {image.shape[:2]}, and the limit is {MAX_PIXELS:,} pixels.")
    if image.dtype == np.uint16:
        image = image >> 8
    elif image.dtype != np.uint8:
        low, high = image.min(), image.max()
        if not (low >= -0.1 and high < 256):
            raise MediaError(f"Frames must run from 0 to 255 or 0 to 1, not {low} to {high}.")
        image = np.clip(np.rint(image * 255 if image.dtype.kind == "f" and high < 1.5 else image), 0, 255)
    image = np.ascontiguousarray(image[..., :3], dtype=np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else image


def to_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        if not np.abs(samples).max() <= 8:
            raise MediaError("Float audio must run from -1 to 1, with no NaN.")
        return samples.astype(np.float32)
    if samples.dtype not in (np.uint8, np.int16, np.int32):
        raise MediaError(f"Audio must be float, int16, int32 or uint8, not {samples.dtype}.")
    half = 2.0 ** (8 * samples.itemsize - 1)
    return ((samples - (half if samples.dtype == np.uint8 else 0)) / half).astype(np.float32)


class ArrayFrame(Frame):
    def __init__(self, image: Any, time: float) -> None:
        self.time = time
        self._image = to_rgb(image)
        self.size = self._image.shape[1::-1]

    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        return resize(self._image, *fit(self._image.shape[1], self._image.shape[0], side))


def check_sample_rate(sample_rate: float | None) -> None:
    if sample_rate is None or not 1000 <= sample_rate <= 768_000:
        raise MediaError(f"Audio needs a sample_rate in hertz, not {sample_rate}.")


def by_channel(audio: Any) -> np.ndarray:
    """`(samples, channels)`, from mono or from channels on the shorter axis."""
    audio = to_numpy(audio)
    if audio.ndim not in (1, 2) or not audio.size or (audio.ndim == 2 and min(audio.shape) > _MAX_CHANNELS):
        raise MediaError(f"Audio must be (samples,) or (channels, samples), not {audio.shape}.")
    audio = audio.reshape(len(audio), -1)
    return audio.T if audio.shape[0] < audio.shape[1] else audio


def mono_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    """A copy of `(samples, channels)`, mixed down."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(downmix(to_float(samples))[None]), "flt", "mono")
    frame.sample_rate = rate
    return frame
