"""Ways in which real uploads differ from clean clips."""

from collections.abc import Callable, Iterable
from pathlib import Path

import av
import cv2
import numpy as np

from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE, open_media
from explicitscan.media.base import resize

Effect = Callable[[np.ndarray], np.ndarray]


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


def inset(scene: np.ndarray, share: float, rng: np.random.Generator) -> Effect:
    """Shrink a clip to `share` of the width of a still scene."""
    scene = resize(scene, 960, 540)
    across, down = rng.random(2)

    def effect(image: np.ndarray) -> np.ndarray:
        width = round(960 * share)
        height = min(round(width * image.shape[0] / image.shape[1]), 540)
        left, top = round(across * (960 - width)), round(down * (540 - height))
        canvas = scene.copy()
        canvas[top : top + height, left : left + width] = resize(image, width, height)
        return canvas

    return effect


def worn(rng: np.random.Generator) -> Effect:
    """A random mix of mirroring, blur, darkness, grey, a caption and bars."""
    mirror, blur, dark, grey, caption, bars = rng.random(6) < (0.5, 0.4, 0.35, 0.3, 0.3, 0.3)
    softness, light = rng.uniform(0.002, 0.005), rng.uniform(0.4, 0.8)

    def effect(image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        image = cv2.flip(image, 1) if mirror else image.copy()
        if blur:
            image = cv2.GaussianBlur(image, (0, 0), softness * width)
        if dark:
            image = cv2.convertScaleAbs(image, alpha=light)
        if grey:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        if caption:
            cv2.putText(image, "you have to see this", (width // 6, height * 7 // 8), 0, width / 520, (255,) * 3, 2)
        return np.pad(image, ((0, 0), (width // 4,) * 2, (0, 0))) if bars else image

    return effect
