"""Draw and voice `sample.mp4`, the film that `make demo` scans: python -m examples.make_sample

A cartoon street, a figure of speech, a threat, a blast and a mild oath. The voices are Piper's.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.speech import speak
from explicitscan.media import SAMPLE_RATE
from recipes.frames import write_video
from recipes.sound_effects import band

WIDTH, HEIGHT, RATE, SECONDS, BLAST = 640, 360, 15, 16, 8.1
LINES = [
    (0.4, "This heat is killing me.", 0),
    (3.2, "I will hurt you if you come back.", 1),
    (13.4, "Damn, that was close.", 1),
]
rng = np.random.default_rng(0)


def clouds() -> np.ndarray:
    sizes = (5, 10, 20, 40, 80)
    layers = [
        cv2.resize(rng.normal(size=(n, 2 * n)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) / n**0.8 for n in sizes
    ]
    return 2.5 * np.sum(layers, 0)


def street() -> np.ndarray:
    image = np.linspace((40, 70, 130), (235, 190, 150), HEIGHT)[:, None].repeat(WIDTH, 1).astype(np.uint8)
    for left in range(0, WIDTH, 58):
        top = int(rng.integers(150, 250))
        cv2.rectangle(image, (left, top), (left + 50, 310), (45, 48, 66), -1)
        for x, y in ((x, y) for x in range(left + 7, left + 44, 14) for y in range(top + 10, 296, 18)):
            cv2.rectangle(image, (x, y), (x + 7, y + 9), (240, 215, 130) if rng.random() < 0.4 else (70, 78, 100), -1)
    return cv2.rectangle(image, (0, 310), (WIDTH, HEIGHT), (30, 30, 36), -1)


def frames() -> Iterator[np.ndarray]:
    scene, billows = street(), clouds()
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    colours = np.array([(35, 30, 30), (70, 45, 35), (200, 60, 10), (255, 160, 20), (255, 250, 200)])
    for time in np.arange(SECONDS * RATE) / RATE:
        age = time - BLAST
        if not 0 < age < 4:
            yield scene
            continue
        noise = np.roll(billows, -int(25 * age), 0)
        depth = 1 - np.hypot(x - 330, y - 260 + 25 * age) / (230 * (1 - np.exp(-4 * age)) + 1) + 0.2 * noise
        heat = (1.5 * depth + 0.25 * noise) * np.exp(-0.15 * age**2)
        fire = np.stack([np.interp(heat, (0, 0.2, 0.4, 0.65, 1), channel) for channel in colours.T], -1)
        cover = (np.clip(12 * depth, 0, 1) * min(1, 2 * (4 - age)) * (y < 310))[..., None]
        yield (scene * (1 - cover) + fire * cover).astype(np.uint8)


def sound() -> np.ndarray:
    time = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    rumble = band(rng.normal(size=len(time)), 30, 250) * np.exp(-1.1 * time)
    boom = np.tanh(6 * rumble + 0.5 * band(rng.normal(size=len(time)), 200, 3000) * np.exp(-2.5 * time))
    track = np.zeros(SECONDS * SAMPLE_RATE, np.float32)
    for start, part in [(BLAST, 0.8 * boom), *((start, speak(text, voice)) for start, text, voice in LINES)]:
        track[int(start * SAMPLE_RATE) :][: len(part)] += part
    return track


if __name__ == "__main__":
    path = Path(__file__).with_name("sample.mp4")
    path.unlink(missing_ok=True)
    write_video(path, frames(), RATE, sound(), preset="slow", crf="27")
