"""Following one sound track."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from torch import Tensor

from explicitscan.media import SAMPLE_RATE, Sound
from explicitscan.networks.whisper import fit_together
from explicitscan.results import Utterance
from explicitscan.speech import singing
from explicitscan.speech.channels import apart
from explicitscan.speech.spoken_language import SpokenLanguages
from explicitscan.speech.voice import Voice, VoiceFinder
from explicitscan.times import Range


class Voices(list[Voice]):
    """Voices of one track that are heard together.

    Attributes:
        languages: What the track has held so far.
        unheard: Where the recogniser notes the speech that it couldn't make out.
    """

    def __init__(self, languages: SpokenLanguages) -> None:
        super().__init__()
        self.languages = languages
        self.unheard: list[Range] = []


class Listener:
    """Saves up a track's voiced stretches, so that Whisper's 30 s is mostly voice.

    Args:
        is_sung: Whether there is a voice in some samples where Silero found none, given their sound tokens if known.
        patience: How many seconds of the source a stretch may wait for company.
    """

    def __init__(
        self,
        recognize: Callable[[Sequence[Sound]], list[Utterance]],
        is_sung: Callable[[np.ndarray, Tensor | None], bool],
        patience: float,
    ) -> None:
        self._recognize, self._is_sung, self._patience = recognize, is_sung, patience
        self._finder: VoiceFinder | None = None
        self._waiting = Voices(SpokenLanguages())
        self._unheard: list[Range] = []

    @property
    def settled(self) -> float:
        """No utterance that is yet to be returned starts before this time."""
        if self._waiting:
            return self._waiting[0].time
        return self._finder.settled if self._finder else math.inf

    def feed(
        self, time: float, samples: np.ndarray | None, channels: np.ndarray | None = None, tokens: Tensor | None = None
    ) -> list[Utterance]:
        """Take a window's sound, or None for silence. `tokens` are the default sound stream's, if it was encoded."""
        voices, finder, count = [], self._finder, 0 if channels is None else len(channels)
        if finder and (samples is None or abs(time - finder.end) > 0.05 or finder.channels != count):
            voices, self._finder = finder.flush(), None
        if samples is not None:
            self._finder = self._finder or VoiceFinder(time, count)
            parts = max(len(samples) // (singing.SECONDS * SAMPLE_RATE), 1)
            rows = [None] * parts if channels is None else np.array_split(channels, parts, 1)
            for part, row in zip(np.array_split(samples, parts), rows, strict=True):
                voices += self._finder.feed(part, row, partial(self._is_sung, part, tokens if parts == 1 else None))
        heard = []
        for voice in (each for mixed in voices for each in apart(mixed)):
            if self._waiting and not fit_together([other.samples for other in (*self._waiting, voice)]):
                heard += self._hear()
            self._waiting.append(voice)
        if self._waiting and time - self._waiting[0].time >= self._patience:
            heard += self._hear()
        return heard

    def finish(self) -> list[Utterance]:
        return self.feed(math.inf, None)

    def take_unheard(self) -> list[Range]:
        """The speech that couldn't be made out, since the last call."""
        unheard, self._unheard = self._unheard, []
        return unheard

    def _hear(self) -> list[Utterance]:
        voices, self._waiting = self._waiting, Voices(self._waiting.languages)
        heard = self._recognize(voices)
        self._unheard += voices.unheard
        return heard
