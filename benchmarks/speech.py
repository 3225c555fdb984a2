"""Synthetic speech for benchmarks and tests."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import Any

import numpy as np
from scipy import signal

from explicitscan.media import SAMPLE_RATE

VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
    "en/en_GB/cori/high/en_GB-cori-high",
)
TALK = (
    "We have to get everyone across the bridge before it gets dark.",
    "I told you this morning that the north road was closed.",
    "Stay behind me and keep your eyes on the tower.",
    "How much time do we have until the others arrive?",
    "Nobody said it would be easy, but we have come this far.",
    "Take the map and wait for my signal by the old church.",
    "She left the keys on the table next to the radio.",
    "If the engine starts, we can be home by tomorrow evening.",
)


@cache
def _voice(name: str) -> Any:
    # Piper runs on ONNX Runtime, which reads this when it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", name + suffix) for suffix in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


@cache
def speak(text: str, voice: int = 0) -> np.ndarray:
    """A Piper voice at 16 kHz, without its random variation."""
    speaker = _voice(VOICES[voice])
    from piper import SynthesisConfig

    chunks = list(speaker.synthesize(text, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return (0.7 * signal.resample_poly(samples, SAMPLE_RATE, chunks[0].sample_rate)).astype(np.float32)


def unbroken(lines: Sequence[str]) -> tuple[np.ndarray, list[float]]:
    """Lines with no pause between them, and when each ends."""
    spoken = [speak(text, index // 4 % 2) for index, text in enumerate(lines)]
    trimmed = [line[slice(*np.flatnonzero(np.abs(line) > 0.02)[[0, -1]])] for line in spoken]
    return np.concatenate(trimmed), (np.cumsum(list(map(len, trimmed))) / SAMPLE_RATE).tolist()


def talk(seconds: float, share: float) -> np.ndarray:
    """Sentences spread evenly, so that about `share` of the time is speech."""
    track = np.zeros(int(seconds * SAMPLE_RATE), np.float32)
    start = SAMPLE_RATE // 4
    for index, text in enumerate(cycle(TALK)):
        sentence = speak(text, index % 2)
        if start + len(sentence) > len(track):
            break
        track[start : start + len(sentence)] = sentence
        start += int(len(sentence) / share)
    return track
