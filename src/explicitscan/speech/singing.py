"""Voices that Silero misses, above all sung ones, found in the tokens of the sound stream."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.whisper_encoder import WhisperEars

#: Whose first blocks give the tokens, and how many seconds they are given at a time.
MODEL, SECONDS = "openai/whisper-base", 2
#: A logistic regression on one token, shifted so that a voice is above zero.
WEIGHTS = Path(__file__).parents[1] / "data" / "singing.safetensors"
_TOKENS_A_SECOND = 2


@cache
def _weights() -> dict[str, Tensor]:
    return load_file(WEIGHTS)


@torch.no_grad()
def tokens_of(ears: WhisperEars, samples: np.ndarray) -> Tensor:
    """What the default sound stream gives for a window."""
    padded = np.pad(samples, (0, max(SECONDS * SAMPLE_RATE - len(samples), 0)))
    return ears(torch.from_numpy(padded)[None], round(len(padded) / SAMPLE_RATE * _TOKENS_A_SECOND))[0].cpu()


def holds_voice(tokens: Tensor) -> bool:
    return float((tokens @ _weights()["weight"]).mean() + _weights()["bias"]) > 0
