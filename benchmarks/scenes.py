"""Scripted lines in synthetic voices, under the music and effects of real films."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.speech import TALK, VOICES, speak
from explicitscan.files import atomic_path
from explicitscan.media import SAMPLE_RATE
from recipes.material import DEFAULT_WORK, rng_for
from recipes.shared_data import stable_hash
from recipes.sound_effects import Rng, echo, read_sound

#: How far a line's RMS is above that of the film's sound under it, in decibels.
LEVELS = (15, 10, 5)
#: What follows each run of repeats. Its last words must be heard.
AFTER_REPEATS = "Give me the keys or I will kill you."
_FILMS = ("tears-of-steel-battle.webm", "action-trailer.mp4", "big-buck-bunny.mp4")
_LINES_A_SCENE = 12
_REPEATS = 6


@dataclass(frozen=True)
class Said:
    """One line of a scene's script."""

    start: float
    end: float
    text: str
    style: str


@dataclass(frozen=True)
class Scene:
    level: int
    sound: np.ndarray
    script: list[Said]


def scenes(data: Path, split: str) -> list[Scene]:
    """Each line of a split once at each level, in another voice each time."""
    with Path(__file__).with_name("spoken_lines.csv").open(encoding="utf-8", newline="") as file:
        lines = [(line["text"], line["style"]) for line in csv.DictReader(file) if line["split"] == split]
    found = []
    for turn, level in enumerate(LEVELS):
        rng = rng_for(split, level)
        order = rng.permutation(len(lines))
        for index, chosen in enumerate(np.array_split(order, -(-len(lines) // _LINES_A_SCENE))):
            cast = [(*lines[i], (i + turn) % len(VOICES)) for i in chosen]
            found.append(_scene(cast, _film(data / "samples" / _FILMS[(index + turn) % len(_FILMS)]), level, rng))
    return found


def _scene(cast: list[tuple[str, str, int]], film: np.ndarray, level: int, rng: Rng) -> Scene:
    parts, script, film = [], [], np.roll(film, rng.integers(len(film)))
    position = 0
    for text, style, voice in cast:
        text, line = _perform(text, style, voice, rng)
        line = echo(line, rng) * 0.3 + line * 0.7
        pause = int(rng.uniform(1, 2.5) * SAMPLE_RATE)
        under = film.take(np.arange(position, position + pause + len(line)), mode="wrap")
        part = under * (0.05 * 10 ** (-level / 20) / _rms(under[pause:]))
        part[pause:] += line * (0.05 / _rms(line))
        script.append(Said((position + pause) / SAMPLE_RATE, (position + len(part)) / SAMPLE_RATE, text, style))
        parts.append(part)
        position += len(part)
    return Scene(level, np.concatenate([*parts, np.zeros(SAMPLE_RATE)]).clip(-1, 1).astype(np.float32), script)


def _perform(text: str, style: str, voice: int, rng: Rng) -> tuple[str, np.ndarray]:
    line = spoken(text, voice)
    if style == "shouted":
        # Higher, faster, brighter and overloaded.
        line = signal.lfilter([1, -0.7], [1], signal.resample_poly(line, 100, int(rng.integers(110, 122))))
        line = np.tanh(4 * line / np.abs(line).max())
    elif style == "repeated":
        again = [signal.resample_poly(line, 100, int(rng.integers(97, 104))) for _ in range(_REPEATS)]
        text = " ".join([text] * _REPEATS + [AFTER_REPEATS])
        line = np.concatenate([*again, spoken(AFTER_REPEATS, voice)])
    elif style == "overlapping":
        other = np.resize(spoken(TALK[rng.integers(len(TALK))], (voice + 1) % len(VOICES)), len(line))
        line = line + other * (0.5 * _rms(line) / _rms(other))
    return text, line


def spoken(text: str, voice: int) -> np.ndarray:
    """`speak`, kept on disk."""
    path = DEFAULT_WORK / "spoken" / f"{stable_hash(text, VOICES[voice]):08x}.npy"
    if not path.exists():
        with atomic_path(path) as draft, open(draft, "wb") as file:
            np.save(file, speak(text, voice))
    return np.load(path)


@cache
def _film(path: Path) -> np.ndarray:
    return read_sound(str(path))


def _rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(samples**2))) + 1e-5
