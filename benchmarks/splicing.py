"""Harder test clips: events at random times in normal footage, and sound in a street."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.speech import TALK, speak
from explicitscan.media import SAMPLE_RATE
from explicitscan.media.base import resize
from explicitscan.times import Range
from recipes.material import rng_for
from recipes.picture_effects import read_frames, write_video
from recipes.shared_data import Row
from recipes.sound_effects import band, loudness, mix, read_sound

RATE = 15
_SECONDS = 18


def _frames(rows: Sequence[Row], seconds: float) -> Iterator[np.ndarray]:
    """Clips end to end, repeated if they run out."""
    frames = (resize(frame, 640, 360) for row in cycle(rows) for frame in read_frames(row.item, RATE))
    return islice(frames, round(seconds * RATE))


def splice(number: int, events: Sequence[Row], normal: Sequence[Row], folder: Path) -> tuple[Path, Range]:
    """18 s of everyday footage with 2 to 10 s of one recording's fight, or of its gunfire over the everyday sound."""
    rng = rng_for("splice", events[0].label, number)
    length = round(rng.uniform(2, 10) * RATE) / RATE
    start = round(rng.uniform(1, _SECONDS - length - 1) * RATE) / RATE
    chosen = events[rng.integers(len(events))]
    hosts = [normal[i] for i in rng.permutation(len(normal))[:4]]
    sound = np.resize(
        np.concatenate([np.zeros(1, np.float32), *(read_sound(row.item) for row in hosts)]), _SECONDS * SAMPLE_RATE
    )

    def frames() -> Iterator[np.ndarray]:
        host = _frames(hosts, _SECONDS)
        if chosen.label == "fight":
            yield from islice(host, round(start * RATE))
            yield from _frames([row for row in events if row.group == chosen.group], length)
            host = islice(host, round((_SECONDS - start - length) * RATE))
        yield from host

    if chosen.label == "gunshot":
        shots = read_sound(chosen.item)
        # Its silences are dropped, so that the gunfire lasts as long as the event is said to.
        blocks = np.array_split(shots, max(len(shots) // (SAMPLE_RATE // 4), 1))
        loud = np.concatenate([block for block in blocks if loudness(block) > 0.08 * loudness(shots)])
        first, count = int(start * SAMPLE_RATE), int(length * SAMPLE_RATE)
        sound *= 0.05 / loudness(sound)
        sound[first : first + count] += np.resize(loud, count) * 0.2 / loudness(loud)
    return write_video(folder / f"{chosen.label}-{number}.mp4", frames(), RATE, sound), (start, start + length)


def in_a_street(sound: np.ndarray, name: str) -> np.ndarray:
    """Slap-back from walls, with engines, passing cars and voices 10 dB down. Training used none of these."""
    rng = rng_for("street", name)
    response = np.zeros(SAMPLE_RATE // 2)
    response[0] = 1
    delays = rng.integers(SAMPLE_RATE // 30, len(response), 6)
    response[delays] = 0.55 * np.exp(-3 * delays / len(response))
    sound = signal.fftconvolve(sound, response)[: len(sound)]
    time = np.arange(len(sound)) / SAMPLE_RATE
    engine = band(signal.sawtooth(2 * np.pi * rng.uniform(25, 60) * time * (1 + 0.02 * np.sin(time))), 30, 900)
    passing = band(rng.standard_normal(len(sound)), 200, 2500) * (
        1.2 + np.sin(time * rng.uniform(0.5, 1.5) + rng.uniform(0, 6))
    )
    voices = sum(np.resize(np.roll(speak(TALK[i], i % 2), rng.integers(SAMPLE_RATE)), len(sound)) for i in range(4))
    street = np.sum([part / loudness(np.asarray(part)) for part in (engine, passing, voices)], 0)
    mixed = mix(sound, street, 10, rng)
    return (0.7 * mixed / np.abs(mixed).max()).astype(np.float32)
