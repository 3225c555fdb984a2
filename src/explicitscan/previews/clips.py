"""A short, small WebM of part of a film, which every current browser plays."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from explicitscan.errors import MediaError
from explicitscan.media import SAMPLE_RATE
from explicitscan.media.base import resize
from explicitscan.media.file import FileMedia
from explicitscan.previews.jumping import pictures_from, sound_between

_SIDE = 640
_MOST_FRAMES_A_SECOND = 25
_QUICKLY = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "crf": "34", "b": "0"}


def write_preview(media: FileMedia, start: float, end: float, path: Path) -> None:
    """Write what a scan saw and heard between two times: upright, in standard range, and in mono."""
    try:
        with av.open(f"file:{path}", "w", "webm") as output:
            packets = [*_picture(media, start, end, output), *_sound(media, start, end, output)]
            output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    except (av.FFmpegError, ValueError) as error:
        raise MediaError(f"{media.name}: no preview can be made ({getattr(error, 'strerror', error)}).") from error


def _picture(media: FileMedia, start: float, end: float, output: Any) -> list[Any]:
    rate = max(min(round(media.frame_rate or 1), _MOST_FRAMES_A_SECOND), 1)
    stream, packets = None, []
    with pictures_from(media, start) as seeker:
        for number in range(math.ceil((end - start) * rate)):
            if not seeker or not (shown := seeker.advance(start + number / rate)):
                break
            image = shown.rgb(_SIDE)
            if stream is None:
                height, width = (side + side % 2 for side in image.shape[:2])
                stream = output.add_stream("libvpx-vp9", rate, _QUICKLY, width=width, height=height)
            frame = av.VideoFrame.from_ndarray(resize(image, stream.cctx.width, stream.cctx.height), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, rate)
            packets += stream.encode(frame)
    return packets + stream.encode(None) if stream else []


def _sound(media: FileMedia, start: float, end: float, output: Any) -> list[Any]:
    """Silence where there is none, so that a preview always has its full length."""
    samples = np.zeros(max(round((end - start) * SAMPLE_RATE), 1), np.float32)
    for block in sound_between(media, start, end):
        offset = round((block.time - start) * SAMPLE_RATE)
        part = block.samples[max(-offset, 0) : len(samples) - offset]
        samples[max(offset, 0) :][: len(part)] = part
    stream = output.add_stream("libopus", SAMPLE_RATE, layout="mono")
    frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    return stream.encode(frame) + stream.encode(None)
