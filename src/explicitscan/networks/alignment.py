"""Whisper's tokens become timed words."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from torch import Tensor

FRAMES_A_SECOND = 50
# Punctuation is timed from the last sound of its word to the end of the pause, so only its start belongs to the word.
_TAIL = 0.2


@dataclass(frozen=True)
class TimedWord:
    """A word, with the space before it and the punctuation after it."""

    start: float
    end: float
    text: str
    log_probability: float


def token_times(attention: Tensor, seconds: float) -> np.ndarray:
    """When each token starts, from `(heads, tokens, frames)` of cross-attention, by dynamic time warping."""
    attention = attention[..., : max(int(seconds * FRAMES_A_SECOND), 1)]
    attention = attention / (attention.sum(-1, keepdim=True) + 1e-9)
    attention = (attention - attention.mean(1, keepdim=True)) / (attention.std(1, keepdim=True, correction=0) + 1e-9)
    gain = F.avg_pool1d(attention.mean(0), 5, 1, 2).double().numpy()

    # best[t] is the best path that has the current token on frame t. A row is one running maximum.
    totals = gain.cumsum(1)
    best, entries = totals[0], []
    frames = np.arange(gain.shape[1])
    for row in totals[1:]:
        entering = best - row
        running = np.maximum.accumulate(entering)
        entries.append(np.maximum.accumulate(np.where(entering == running, frames, 0)))
        best = running + row
    starts = [len(frames) - 1]
    for entry in reversed(entries):
        starts.append(int(entry[starts[-1]]))
    return np.array([0, *starts[:0:-1]]) / FRAMES_A_SECOND


def group_words(
    tokens: Sequence[int], times: np.ndarray, log_probabilities: Sequence[float], decode: Callable[[list[int]], str]
) -> list[TimedWord]:
    """Join tokens into words. `times` has one more entry than `tokens`."""
    words: list[TimedWord] = []
    first = word_first = 0
    for stop in range(1, len(tokens) + 1):
        text = decode(list(tokens[first:stop]))
        if not text or (text.endswith("\ufffd") and stop - first < 4):
            continue  # A character can span several tokens.
        spoken = any(map(str.isalnum, text))
        start, end = float(times[first]), float(times[stop])
        # Scripts without spaces are split at each character.
        if words and not text.startswith(" ") and not (spoken and unicodedata.east_asian_width(text[0]) == "W"):
            last = words.pop()
            start, end, text = last.start, end if spoken else min(end, last.end + _TAIL), last.text + text
        else:
            word_first = first
        words.append(TimedWord(start, end, text, float(np.mean(log_probabilities[word_first:stop]))))
        first = stop
    return words
