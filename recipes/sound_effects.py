"""Ways in which real recordings differ from clean ones, and harmless sounds that are easily taken for bangs."""

import numpy as np
from scipy import signal

from explicitscan.media import SAMPLE_RATE, open_media

Rng = np.random.Generator


def read_sound(path: str) -> np.ndarray:
    """A file's first sound track, or nothing."""
    with open_media(path) as media:
        blocks = [sound.samples for sound in media.sound(0)] if media.sound_tracks else []
    return np.concatenate([np.zeros(0, np.float32), *blocks])


def loudness(samples: np.ndarray) -> float:
    """The RMS of the loudest quarter second."""
    quarter = SAMPLE_RATE // 4
    blocks = np.pad(samples, (0, -len(samples) % quarter)).reshape(-1, quarter)
    return float(np.sqrt((blocks**2).mean(1).max())) + 1e-9


def mix(sound: np.ndarray, background: np.ndarray, decibels_below: float, rng: Rng) -> np.ndarray:
    background = np.resize(np.roll(background, rng.integers(len(background))), len(sound))
    return sound + background * (loudness(sound) / loudness(background) * 10 ** (-decibels_below / 20))


def echo(sound: np.ndarray, rng: Rng) -> np.ndarray:
    """A room, as a tail of decaying noise."""
    seconds = rng.uniform(0.15, 1.0)
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds)
    response *= rng.uniform(0.2, 1.0) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(sound, response)[: len(sound)]


def band(sound: np.ndarray, low: float, high: float) -> np.ndarray:
    return signal.sosfilt(signal.butter(3, [low, high], "bandpass", fs=SAMPLE_RATE, output="sos"), sound)


def noise(length: int, rng: Rng) -> np.ndarray:
    """Anything from hiss to rumble."""
    return signal.lfilter([1], [1, -rng.uniform(0, 0.995)], rng.standard_normal(length))


def degrade(sound: np.ndarray, backgrounds: list[np.ndarray], rng: Rng) -> np.ndarray:
    """A random delay, pitch, room, background, microphone and overload."""
    sound = signal.resample_poly(sound, int(rng.integers(17, 24)), 20)
    sound = np.pad(sound, (rng.integers(int(1.5 * SAMPLE_RATE)), 0))
    if rng.random() < 0.4:
        sound = echo(sound, rng)
    if rng.random() < 0.85:
        background = backgrounds[rng.integers(len(backgrounds))] if rng.random() < 0.8 else noise(len(sound), rng)
        sound = mix(sound, background, rng.uniform(3, 25), rng)
    if rng.random() < 0.4:
        sound = band(sound, rng.uniform(40, 400), rng.uniform(3000, 7900))
    sound = sound / (np.abs(sound).max() + 1e-9)
    if rng.random() < 0.2:
        sound = np.tanh(sound * rng.uniform(1, 5))
    return (sound * 0.5).astype(np.float32)


def _hit(rng: Rng) -> np.ndarray:
    """A drum, a knock, a click, a clap, a beep or a plucked note."""
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    kind = rng.integers(6)
    if kind == 0:
        pitch = rng.uniform(45, 160) * (1 + 1.5 * np.exp(-time * 40))
        return np.sin(2 * np.pi * pitch.cumsum() / SAMPLE_RATE) * np.exp(-time * rng.uniform(6, 25))
    if kind in (1, 2):
        modes = rng.uniform(90, 1200 if kind == 1 else 6000, rng.integers(3, 9))[:, None]
        return (np.sin(2 * np.pi * modes * time) * np.exp(-time * rng.uniform(15, 120, modes.shape))).mean(0)
    if kind == 3:
        return band(rng.standard_normal(len(time)), rng.uniform(700, 4000), 7500) * np.exp(-time * rng.uniform(60, 200))
    pitch = 110 * 2 ** (rng.integers(40) / 12)
    if kind == 4:
        return np.sin(2 * np.pi * pitch * time) * (time < rng.uniform(0.05, 0.9))
    partials = np.arange(1, int(min(7000 / pitch, 14)))[:, None]
    return (np.sin(2 * np.pi * pitch * partials * time) / partials * np.exp(-time * partials * rng.uniform(1, 4))).sum(
        0
    )


def _beat(hits: list[np.ndarray], rng: Rng, length: int) -> np.ndarray:
    sound = np.zeros(length + max(map(len, hits)))
    step = int(SAMPLE_RATE * rng.uniform(0.12, 0.7))
    for hit in hits:
        level, density = rng.uniform(0.3, 1) / (np.abs(hit).max() + 1e-9), rng.uniform(0.15, 1)
        for start in range(0, length, step):
            sound[start : start + len(hit)] += hit * level * (start == step or rng.random() < density)
    return sound[:length]


def _levelled(sound: np.ndarray) -> np.ndarray:
    return (0.5 * sound / np.abs(sound).max()).astype(np.float32)


def rhythm(hits: list[np.ndarray], rng: Rng, seconds: int = 4) -> np.ndarray:
    """A few recorded drums, on a beat."""
    return _levelled(
        _beat([hits[i] for i in rng.integers(len(hits), size=rng.integers(1, 5))], rng, seconds * SAMPLE_RATE)
    )


def harmless(rng: Rng, seconds: int = 4) -> np.ndarray:
    """A rhythm of synthetic hits, or steady noise that starts and stops."""
    length = seconds * SAMPLE_RATE
    if rng.random() < 0.6:
        return rhythm([_hit(rng) for _ in range(4)], rng, seconds)
    start, stop = rng.integers(-length, length // 2), rng.integers(length * 3 // 4, 2 * length)
    return _levelled(noise(length, rng) * ((np.arange(length) > start) & (np.arange(length) < stop)))
