"""Finding the stretches of a sound track that hold a voice, with Silero VAD."""

from dataclasses import dataclass

import numpy as np
import torch

from explicitscan.media import SAMPLE_RATE, Sound
from explicitscan.networks.silero import State, voice_scores

_FRAME = 512
_CONTEXT = 64
_ON, _OFF = 0.5, 0.3
# In frames of 32 ms.
_PAD = 8
_PAUSE = 18
_LEAST_VOICE = 4
_LONGEST = 860


@dataclass
class _Voice:
    last: int


class VoiceFinder:
    """Takes unbroken sound piece by piece, and returns each voiced stretch once it has ended."""

    def __init__(self, start: float) -> None:
        self._start = start
        self._samples = np.zeros(0, np.float32)
        self._scores: list[float] = []
        self._context = np.zeros(_CONTEXT, np.float32)
        self._state: State = None
        self._voice: _Voice | None = None

    @property
    def settled(self) -> float:
        """No stretch that is yet to be returned starts before this time."""
        return self._start

    @property
    def end(self) -> float:
        return self._start + len(self._samples) / SAMPLE_RATE

    def feed(self, samples: np.ndarray) -> list[Sound]:
        self._samples = np.concatenate([self._samples, samples])
        found = []
        for score in self._score(self._samples[len(self._scores) * _FRAME :]):
            index = len(self._scores)
            self._scores.append(score)
            if self._voice is None:
                self._voice = _Voice(index) if score >= _ON else None
            elif score >= _OFF:
                self._voice.last = index
            if self._voice is None:
                self._drop(len(self._scores) - _PAD)
            elif index - self._voice.last >= _PAUSE:
                found += self.flush()
            elif index >= _LONGEST:
                # Whisper hears 30 s at most. Cut unbroken talk where it is least like a voice.
                cut = (
                    _LONGEST // 2 + int(np.argmin(np.convolve(self._scores[_LONGEST // 2 :], np.ones(3), "valid"))) + 1
                )
                found.append(Sound(self._start, self._samples[: cut * _FRAME]))
                self._voice = _Voice(max(self._voice.last - cut, 0))
                self._drop(cut)
        return found

    def flush(self) -> list[Sound]:
        """End the stretch that is open, if there is one."""
        voice, self._voice = self._voice, None
        if voice is None:
            return []
        stop = voice.last + 1 + _PAD
        sound = Sound(self._start, self._samples[: stop * _FRAME])
        voiced = sum(score >= _ON for score in self._scores[:stop])
        self._drop(min(stop, len(self._scores)))
        return [sound] if voiced >= _LEAST_VOICE else []

    def _drop(self, frames: int) -> None:
        if frames > 0:
            self._start += frames * _FRAME / SAMPLE_RATE
            self._samples = self._samples[frames * _FRAME :]
            del self._scores[:frames]

    def _score(self, samples: np.ndarray) -> list[float]:
        frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
        if not len(frames):
            return []
        contexts = np.concatenate([self._context[None], frames[:-1, -_CONTEXT:]])
        self._context = frames[-1, -_CONTEXT:]
        # The model misses very quiet voices, so quiet sound is turned up.
        gain = np.float32(min(max(0.25 / (np.abs(frames).max() + 1e-9), 1), 30))
        inputs = torch.from_numpy(np.concatenate([contexts, frames], 1) * gain).float()
        scores, self._state = voice_scores(inputs, self._state)
        return scores
