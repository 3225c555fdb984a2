"""A decoded frame as a player shows it: upright, with square pixels, progressive and in standard range."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideDataType
from av.video.reformatter import ColorRange, ColorTrc, VideoReformatter

from explicitscan.media.base import GRAY_SIDE, RGB_SIDE, Frame, fit, resize

_PLAIN_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12"}
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_REFERENCE_WHITE_NITS = 203.0
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@dataclass(frozen=True)
class Geometry:
    """How stored pixels map to the screen."""

    pixel_aspect: float = 1.0
    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> "Geometry":
        aspect = float(stream.sample_aspect_ratio or stream.cctx.sample_aspect_ratio or 1)
        aspect = aspect if 0.1 <= aspect <= 10 else 1.0
        matrix = display_matrix(frame)
        if matrix is None:
            return cls(aspect)
        a, b, _, c, d, *_ = matrix
        return cls(aspect, False, a < 0, d < 0) if abs(a) >= abs(b) else cls(aspect, True, c < 0, b < 0)

    def upright(self, image: np.ndarray) -> np.ndarray:
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x:
            image = cv2.flip(image, 1)
        return cv2.flip(image, 0) if self.flip_y else image

    def shown_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        size = round(frame.width * self.pixel_aspect), frame.height
        return (size[1], size[0]) if self.transpose else size


def display_matrix(frame: av.VideoFrame) -> list[int] | None:
    data = frame.side_data.get(SideDataType.DISPLAYMATRIX)
    return None if data is None else np.frombuffer(bytes(data), np.int32).tolist()


@dataclass(frozen=True)
class Look:
    """How a frame's pixels are to be shown. `width` and `height` are in square pixels, before any turn."""

    geometry: Geometry
    width: float
    height: int
    interlaced: bool
    transfer: int


class DecodedFrame(Frame):
    """Keeps the decoder's own pixels until an encoder asks for them."""

    def __init__(self, pixels: av.VideoFrame, time: float, look: Look) -> None:
        self.pixels, self.time, self.look = pixels, time, look

    def rgb(self, side: int = RGB_SIDE) -> np.ndarray:
        hdr = self.look.transfer in _HDR
        image = self._convert("rgb48le" if hdr else "rgb24")
        image = self._scale(image, side)
        return self.look.geometry.upright(_tone_map(image, self.look.transfer) if hdr else image)

    def _gray(self) -> np.ndarray:
        frame, look = self.pixels, self.look
        if frame.format.name in _PLAIN_LUMA:
            plane: Any = frame.planes[0]
            luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]
            full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
        else:
            luma, full_range = self._convert("gray"), True
        return look.geometry.upright(cv2.LUT(self._scale(luma, GRAY_SIDE), _levels(full_range, look.transfer)))

    def _convert(self, format: str) -> np.ndarray:
        # A scaler of its own makes this safe in any thread.
        converted = VideoReformatter().reformat(self.pixels, format=format, dst_color_range="JPEG", threads=1)
        return np.asarray(converted.to_ndarray())

    def _scale(self, image: np.ndarray, side: int) -> np.ndarray:
        size = fit(self.look.width, self.look.height, side)
        return resize(_deinterlace(image) if self.look.interlaced else image, *size)


def _deinterlace(image: np.ndarray) -> np.ndarray:
    """Hold each line of the second field between its neighbours. Combing goes, and detail that is still stays."""
    above, below, result = image[:-2:2], image[2::2], image.copy()
    np.clip(image[1:-1:2], np.minimum(above, below), np.maximum(above, below), out=result[1:-1:2])
    return result


class FrameWrapper:
    """Turns one stream's frames into `Frame`s."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stream = stream
        self._scaler = VideoReformatter()
        self._form: tuple[int, int, int] | None = None
        self._geometry = Geometry()
        self.first_size = (0, 0)

    def __call__(self, frame: av.VideoFrame, time: float) -> Frame:
        # Reading side data ties a frame into a reference cycle, so it is read only when something changes.
        form = frame.width, frame.height, frame.rotation
        if form != self._form:
            self._geometry = Geometry.of(frame, self._stream)
            if self._form is None:
                self.first_size = self._geometry.shown_size(frame)
            self._form = form
        huge = frame.width * frame.height > 2048 * 1200
        width, interlaced = frame.width * self._geometry.pixel_aspect, bool(frame.interlaced_frame) and not huge
        look = Look(self._geometry, width, frame.height, interlaced, int(frame.color_trc))
        if huge:
            # A window of 4K frames would take hundreds of megabytes. Shrinking blends the fields too.
            size = fit(frame.width, frame.height, RGB_SIDE)
            frame = self._scaler.reformat(frame, *size, interpolation="AREA", threads=1)
        return DecodedFrame(frame, time, look)


def _linear_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """ITU-R BT.2100's curves, scaled so that reference white is 1."""
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return nits / _REFERENCE_WHITE_NITS


def _to_display(light: np.ndarray) -> np.ndarray:
    """Leave mid-tones alone, roll highlights off, and apply a standard screen's gamma."""
    knee = 0.8
    rolled = np.minimum(light, knee) + (1 - knee) * np.tanh(np.maximum(light - knee, 0) / (1 - knee))
    return (np.maximum(rolled, 0) ** (1 / 2.4) * 255 + 0.5).astype(np.uint8)


@cache
def _light_table(transfer: int) -> np.ndarray:
    return _linear_light(np.linspace(0, 1, 1 << 16), transfer).astype(np.float32)


def _tone_map(image: np.ndarray, transfer: int) -> np.ndarray:
    return _to_display(cv2.transform(_light_table(transfer)[image], _BT2020_TO_BT709))


@cache
def _levels(full_range: bool, transfer: int) -> np.ndarray:
    codes = np.arange(256.0)
    signal = codes / 255 if full_range else np.clip((codes - 16) / 219, 0, 1)
    return _to_display(_linear_light(signal, transfer)) if transfer in _HDR else (signal * 255 + 0.5).astype(np.uint8)
