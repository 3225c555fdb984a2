"""Following one sound track."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from explicitscan.media import SAMPLE_RATE, Sound
from explicitscan.media.base import BEHIND
from explicitscan.networks.whisper import fit_together
from explicitscan.results import Utterance
from explicitscan.speech import singing
from explicitscan.speech.channels import apart
from explicitscan.speech.spoken_language import SpokenLanguages
from explicitscan.speech.unfinished import resumption, without_cut_oaths
from explicitscan.speech.voice import Voice, VoiceFinder
from explicitscan.stopping import check
from explicitscan.threads import Crew, wait
from explicitscan.times import Range
from explicitscan.timing import timing

_MUMBLED = "a voice could not be made out"
# Live talk that doesn't pause is heard each time that it has gone on for this many seconds more.
_PROMPT = 2.5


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


#: The start and end of speech that wasn't heard, why, and whether it would be so again.
Unheard = tuple[float, float, str, bool]


class _Sent(NamedTuple):
    voices: Voices
    #: The time in the source at which the result is collected, so that nothing depends on which thread is quicker.
    due: float
    result: Future[list[Utterance]]
    #: The stretch that the last of the voices came from, if it had not ended.
    talk: Voice | None


class Listener:
    """Saves up a track's voiced stretches, so that Whisper's 30 s is mostly voice, and hears them on another thread.

    Args:
        is_sung: Whether there is a voice in some samples where Silero found none, given their sound tokens if known.
        patience: How many seconds of the source a stretch may wait for company.
        crew: Gives the thread, if several tracks share one.
    """

    def __init__(
        self,
        recognize: Callable[[Sequence[Sound]], list[Utterance]],
        is_sung: Callable[[np.ndarray, Tensor | None], bool],
        patience: float,
        crew: Callable[[], Crew] | None = None,
    ) -> None:
        self._recognize, self._is_sung, self._patience = recognize, is_sung, patience
        self._crew = crew or cache(Crew)
        self._finder: VoiceFinder | None = None
        self._waiting = Voices(SpokenLanguages())
        self._sent: deque[_Sent] = deque()
        self._unheard: list[Unheard] = []
        self._hurried = 0.0

    @property
    def settled(self) -> float:
        """No utterance that is yet to be returned starts before this time."""
        if voices := self._sent[0].voices if self._sent else self._waiting:
            return voices[0].time
        return self._finder.settled if self._finder else math.inf

    @property
    def is_behind(self) -> bool:
        """Whether `catch_up` has anything to do."""
        return bool(self._waiting or self._sent)

    def feed(
        self,
        time: float,
        samples: np.ndarray | None,
        channels: np.ndarray | None = None,
        tokens: Tensor | None = None,
        live: bool = False,
    ) -> list[Utterance]:
        """Take a window's sound, or None for silence. `tokens` are the default sound stream's, if it was encoded."""
        with timing("voices"):
            voices = self._find(time, samples, channels, tokens)
        for voice in voices:
            self._save(voice, time, live)
        heard = self._collect(time, live)
        # A live voice waits only while others are being heard.
        if live and not self._sent:
            self._hurry(time)
        elif not live and self._waiting and time - self._waiting[0].time >= self._patience:
            self._send(time, live)
        return heard

    def finish(self) -> list[Utterance]:
        return self.feed(math.inf, None) + self.catch_up()

    def catch_up(self) -> list[Utterance]:
        """Hear every voice that has ended, without waiting for company. One that goes on is not cut."""
        if self._waiting:
            self._send(math.inf, False)
        return self._collect(math.inf, False)

    def take_unheard(self) -> list[Unheard]:
        """The speech that wasn't heard, since the last call."""
        unheard, self._unheard = self._unheard, []
        return unheard

    def _find(
        self, time: float, samples: np.ndarray | None, channels: np.ndarray | None, tokens: Tensor | None
    ) -> list[Voice]:
        voices, finder, count = [], self._finder, 0 if channels is None else len(channels)
        if finder and (samples is None or abs(time - finder.end) > 0.05 or finder.channels != count):
            voices, self._finder = finder.flush(), None
        if samples is not None:
            self._finder = self._finder or VoiceFinder(time, count)
            parts = max(len(samples) // (singing.SECONDS * SAMPLE_RATE), 1)
            rows = [None] * parts if channels is None else np.array_split(channels, parts, 1)
            for part, row in zip(np.array_split(samples, parts), rows, strict=True):
                voices += self._finder.feed(part, row, partial(self._is_sung, part, tokens if parts == 1 else None))
        return voices

    def _save(self, mixed: Voice, time: float, live: bool) -> None:
        for voice in apart(mixed):
            if self._waiting and not fit_together([other.samples for other in (*self._waiting, voice)]):
                self._send(time, live)
            self._waiting.append(voice)

    def _hurry(self, time: float) -> None:
        talk = self._finder and self._finder.so_far()
        if talk and talk.end - max(talk.time, self._hurried) >= _PROMPT:
            self._save(talk, time, True)
            self._hurried = talk.end
            self._send(time, True, talk)
        elif self._waiting:
            self._send(time, True)

    def _send(self, time: float, live: bool, talk: Voice | None = None) -> None:
        voices, self._waiting = self._waiting, Voices(self._waiting.languages)
        if live and len(self._sent) > 1:
            self._unheard += [(voice.time, voice.end, BEHIND, False) for voice in voices]
        else:
            self._sent.append(_Sent(voices, time + self._patience / 4, self._crew().submit(self._hear, voices), talk))

    def _hear(self, voices: Voices) -> list[Utterance]:
        check()
        with timing("speech"), torch.no_grad():
            return self._recognize(voices)

    def _collect(self, time: float, live: bool) -> list[Utterance]:
        heard = []
        while self._sent and (self._sent[0].result.done() if live else self._sent[0].due <= time):
            said, resume = wait(self._sent[0].result), math.inf
            sent = self._sent.popleft()
            if sent.talk:
                said, resume = without_cut_oaths(said, sent.talk), resumption(said, sent.talk)
                self._skip_to(resume)
            heard += said
            self._unheard += [(a, min(b, resume), _MUMBLED, True) for a, b in sent.voices.unheard if a < resume]
        return heard

    def _skip_to(self, time: float) -> None:
        """Drop what has been heard of some talk, which may have ended since."""
        if self._finder:
            self._finder.skip_to(time)
        rest = (voice.between(time, voice.end) if voice.time < time else voice for voice in self._waiting)
        self._waiting[:] = [voice for voice in rest if voice.is_audible]
