"""What is said in one source, from every sound track and subtitle."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

from torch import Tensor

from explicitscan.rating.languages import identify
from explicitscan.results import Utterance
from explicitscan.segmenter import Window
from explicitscan.speech.listener import Listener
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.transcript import NEARBY, without_repeats
from explicitscan.times import Range


class Dialogue:
    """Takes a source's windows in order, and says what was said in each, a while later.

    Args:
        patience: How many seconds of the source speech may wait to be batched.
    """

    def __init__(self, transcriber: Transcriber, patience: float = 120.0) -> None:
        self._transcriber, self._patience = transcriber, patience
        self._listeners: list[Listener] = []
        self._cues: deque[Utterance] = deque()
        self._heard: list[Utterance] = []
        self._current: list[Utterance] = []
        self._fed = 0.0

    @property
    def settled(self) -> float:
        """Everything said before this time is known. It lags a little, so that a cue can meet its spoken twin."""
        return min([self._fed, *(listener.settled for listener in self._listeners)]) - NEARBY

    def read(self, cues: Sequence[Utterance]) -> None:
        """Take all the source's subtitles, in time order. Each one's language is judged in the light of the others'."""
        languages = identify([cue.text for cue in cues])
        self._cues += (replace(cue, language=language) for cue, language in zip(cues, languages, strict=True))

    def upcoming(self, count: int) -> list[Utterance]:
        """The next cues that `said_in` will come to."""
        return list(islice(self._cues, count))

    def listen(self, window: Window, tokens: Iterable[Tensor] = ()) -> None:
        """`tokens` are the default sound stream's, for each distinct track that isn't silent, if it was encoded."""
        tokens = iter(tokens)
        while len(self._listeners) < len(window.sounds):
            self._listeners.append(self._transcriber.listener(self._patience))
        for listener, sound, channels in zip_longest(self._listeners, window.distinct_sounds, window.channels):
            self._add(listener.feed(window.start, sound, channels, None if sound is None else next(tokens, None)))
        self._fed = window.end

    def finish(self) -> None:
        for listener in self._listeners:
            self._add(listener.finish())
        self._fed = math.inf

    def take_unheard(self) -> list[Range]:
        """The speech that couldn't be made out, since the last call."""
        return [span for listener in self._listeners for span in listener.take_unheard()]

    def said_in(self, start: float, end: float) -> list[Utterance]:
        """The utterances that overlap a window that is settled. Windows must come in order."""
        count = bisect_left(self._heard, end, key=lambda utterance: utterance.start)
        new, self._heard = self._heard[:count], self._heard[count:]
        while self._cues and self._cues[0].start < end:
            new.append(self._cues.popleft())
        self._current = [utterance for utterance in self._current if utterance.end > start - 2 * NEARBY]
        new = without_repeats(new, [*self._current, *self._heard[:4]])
        said = [utterance for utterance in self._current if utterance.end > start] + new
        self._current += new
        return sorted(said, key=lambda utterance: utterance.start)

    def _add(self, utterances: list[Utterance]) -> None:
        if utterances:
            self._heard = sorted(self._heard + utterances, key=lambda utterance: utterance.start)
