"""Reading and writing the frames of made-up footage."""

from collections.abc import Iterable
from pathlib import Path

import av
import cv2
import numpy as np

from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE, open_media


def read_frames(path: str, rate: float, seconds: float = 1e9) -> list[np.ndarray]:
    """The frames on screen `rate` times a second. A still gives one."""
    with open_media(path) as media:
        count = 1 if media.still else int(min(media.expected_duration or 0, seconds) * rate)
        return [frame.rgb() for i in range(count) if (frame := media.frame_at(i / rate))]


def write_video(
    path: Path, frames: Iterable[np.ndarray], rate: int, sound: np.ndarray | None = None, **options: str
) -> Path:
    """Encode H.264 and AAC, unless the file is already there."""
    if path.exists():
        return path
    with atomic_path(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        video = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "23"} | options)
        # At its default bit rate, which is too high for 16 kHz, the AAC encoder can loop for ever.
        audio = None if sound is None else container.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=48_000)
        for index, image in enumerate(frames):
            if not index:
                video.cctx.height, video.cctx.width = (side // 2 * 2 for side in image.shape[:2])
            planes = cv2.cvtColor(image[: video.cctx.height, : video.cctx.width], cv2.COLOR_RGB2YUV_I420)
            container.mux(video.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(video.encode(None))
        if audio is not None and sound is not None:
            block = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
            block.sample_rate, block.pts = SAMPLE_RATE, 0
            container.mux(audio.encode(block) + audio.encode(None))
    return path
