"""Finding the stretches of a sound track that hold a voice, with Silero VAD."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from explicitscan.media import SAMPLE_RATE, Sound
from explicitscan.networks.silero import State, voice_scores

#: The samples that each score is for.
FRAME = 512
#: The score from which a frame counts as voiced.
VOICED = 0.5
#: The score from which there is little doubt that it is speech.
SPOKEN = 0.9
_CONTEXT = 64
_STILL_VOICED = 0.3
# In frames of 32 ms.
_PAD = 8
_PAUSE = 25
_LEAST_VOICE = 4
_LONGEST = 850


@dataclass(frozen=True)
class Voice(Sound):
    """A stretch of sound that may hold words.

    Attributes:
        scores: The voice detector's, for each `FRAME` of it.
        channel: Which channel it is, if it isn't the mix.
        phrase: If it is a piece of a run of repeats, what is repeated.
    """

    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    channel: int | None = None
    phrase: str = ""

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def is_audible(self) -> bool:
        """Whether enough of it is voiced to be worth hearing."""
        return bool((self.scores >= VOICED).sum() >= _LEAST_VOICE)

    def voiced_seconds(self, least: float = VOICED) -> float:
        return float((self.scores >= least).sum()) * FRAME / SAMPLE_RATE

    def between(self, start: float, end: float) -> "Voice":
        """A part of it, to the nearest frames."""
        first, stop = (max(round((time - self.time) * SAMPLE_RATE / FRAME), 0) for time in (start, end))
        samples, time = self.samples[first * FRAME : stop * FRAME], self.time + first * FRAME / SAMPLE_RATE
        return replace(self, time=time, samples=samples, channels=None, scores=self.scores[first:stop])


class VoiceScorer:
    """Scores unbroken sound piece by piece. Samples that don't fill a frame are left out."""

    def __init__(self) -> None:
        self._context = np.zeros(_CONTEXT, np.float32)
        self._state: State = None

    def score(self, samples: np.ndarray) -> list[float]:
        frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
        if not len(frames):
            return []
        contexts = np.concatenate([self._context[None], frames[:-1, -_CONTEXT:]])
        self._context = frames[-1, -_CONTEXT:]
        # The model misses very quiet voices, so quiet sound is turned up.
        gain = np.float32(min(max(0.25 / (np.abs(frames).max() + 1e-9), 1), 30))
        inputs = torch.from_numpy(np.concatenate([contexts, frames], 1) * gain).float()
        scores, self._state = voice_scores(inputs, self._state)
        return scores


class VoiceFinder:
    """Takes unbroken sound piece by piece, and returns each voiced stretch once it has ended.

    Args:
        channels: How many come with the mix.
    """

    def __init__(self, start: float, channels: int = 0) -> None:
        self.channels = channels
        self._start = start
        self._rows = np.zeros((1 + channels, 0), np.float32)
        self._scores: list[float] = []
        self._scorer = VoiceScorer()
        # The last voiced frame of the stretch that is open.
        self._last: int | None = None

    @property
    def settled(self) -> float:
        """No stretch that is yet to be returned starts before this time."""
        return self._start

    @property
    def end(self) -> float:
        return self._start + self._rows.shape[1] / SAMPLE_RATE

    def feed(
        self, samples: np.ndarray, channels: np.ndarray | None = None, sung: Callable[[], bool] = lambda: False
    ) -> list[Voice]:
        """`sung` is asked if Silero finds no voice in these samples. If it finds one, they count as barely voiced."""
        self._rows = np.hstack([self._rows, samples[None] if channels is None else np.vstack([samples, channels])])
        scores = self._scorer.score(self._rows[0, len(self._scores) * FRAME :])
        if scores and sum(score >= VOICED for score in scores) < _LEAST_VOICE and sung():
            scores = [max(score, VOICED) for score in scores]
        found = []
        for score in scores:
            index = len(self._scores)
            self._scores.append(score)
            if score >= (VOICED if self._last is None else _STILL_VOICED):
                self._last = index
            if self._last is None:
                self._drop(len(self._scores) - _PAD)
            elif index - self._last >= _PAUSE:
                found += self.flush()
            elif index >= _LONGEST:
                # Whisper hears 30 s at most. Cut unbroken talk where it is least like a voice.
                found.append(self._cut(self._quietest(_LONGEST // 2)))
        return found

    def so_far(self) -> Voice | None:
        """The stretch that is open, if there is one. It stays open."""
        return None if self._last is None else self._copy(len(self._scores))

    def skip_to(self, time: float) -> None:
        """Forget what comes before a time."""
        frames = min(round((time - self._start) * SAMPLE_RATE / FRAME), len(self._scores))
        if frames > 0 and self._last is not None:
            self._last = self._last - frames if frames <= self._last else None
        self._drop(frames)

    def _quietest(self, first: int) -> int:
        return first + int(np.argmin(np.convolve(self._scores[first:], np.ones(3), "valid"))) + 1

    def _cut(self, frames: int) -> Voice:
        self._last = max((self._last or 0) - frames, 0)
        return self._take(frames)

    def flush(self) -> list[Voice]:
        """End the stretch that is open, if there is one."""
        last, self._last = self._last, None
        if last is None:
            return []
        voice = self._take(last + 1 + _PAD)
        return [voice] if voice.is_audible else []

    def _copy(self, frames: int) -> Voice:
        rows = self._rows[:, : frames * FRAME].copy()
        return Voice(self._start, rows[0], rows[1:] if self.channels else None, np.array(self._scores[:frames]))

    def _take(self, frames: int) -> Voice:
        voice = self._copy(frames)
        self._drop(min(frames, len(self._scores)))
        return voice

    def _drop(self, frames: int) -> None:
        if frames > 0:
            self._start += frames * FRAME / SAMPLE_RATE
            self._rows = self._rows[:, frames * FRAME :]
            del self._scores[:frames]


def as_voices(sound: Sound) -> list[Voice]:
    """Any sound as stretches that Whisper can take."""
    if isinstance(sound, Voice):
        return [sound]
    whole = Voice(sound.time, sound.samples, None, np.array(VoiceScorer().score(sound.samples)))
    step = _LONGEST * FRAME / SAMPLE_RATE
    return [whole.between(start, start + step) for start in np.arange(whole.time, whole.end - 0.02, step).tolist()]
