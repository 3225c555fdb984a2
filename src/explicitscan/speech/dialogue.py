"""What is said in one source, from every sound track and subtitle."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, zip_longest

from torch import Tensor

from explicitscan.rating.languages import identify
from explicitscan.results import Utterance
from explicitscan.segmenter import Window
from explicitscan.speech.listener import Listener, Unheard
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.transcript import NEARBY, without_repeats
from explicitscan.threads import Crew

# How many earlier cues help to tell a new one's language.
_CONTEXT = 50
# How many seconds after its twin a line of a live feed may come.
_LATEST = 12.0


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
        self._texts: deque[str] = deque(maxlen=_CONTEXT)
        # A recogniser of the user's own is never called twice at once for one source.
        self._crew = cache(Crew)

    @property
    def unheard_from(self) -> float:
        """Everything said before this time has been given out."""
        waiting = [*self._heard[:1], *self.upcoming(1)]
        return min([self._fed, *(x.start for x in waiting), *(listener.settled for listener in self._listeners)])

    @property
    def settled(self) -> float:
        """Everything said before this time is known. It lags a little, so that a cue can meet its spoken twin."""
        return min([self._fed, *(listener.settled for listener in self._listeners)]) - NEARBY

    @property
    def is_behind(self) -> bool:
        """Whether `catch_up` has anything to do."""
        return any(listener.is_behind for listener in self._listeners)

    def read(self, cues: Sequence[Utterance]) -> None:
        """Take the next subtitles, in time order. Each one's language is judged in the light of the others'."""
        texts = [cue.text for cue in cues]
        languages = identify([*self._texts, *texts])[len(self._texts) :] if texts else []
        self._texts += texts
        self._cues += (replace(cue, language=language) for cue, language in zip(cues, languages, strict=True))

    def upcoming(self, count: int) -> list[Utterance]:
        """The next cues that `said_in` will come to."""
        return list(islice(self._cues, count))

    def listen(self, window: Window, tokens: Iterable[Tensor] = (), live: bool = False) -> None:
        """`tokens` are the default sound stream's, for each distinct track that isn't silent, if it was encoded."""
        tokens = iter(tokens)
        while len(self._listeners) < len(window.sounds):
            self._listeners.append(self._transcriber.listener(self._patience, self._crew))
        for listener, sound, channels in zip_longest(self._listeners, window.distinct_sounds, window.channels):
            own = None if sound is None else next(tokens, None)
            self._add(listener.feed(window.start, sound, channels, own, live))
            # The feed may have stalled, and then no later window would collect what is being heard.
            if live and not window.frames and all(track is None for track in window.sounds):
                self._add(listener.finish())
        self._fed = window.end

    def catch_up(self) -> None:
        for listener in self._listeners:
            self._add(listener.catch_up())

    def finish(self) -> None:
        for listener in self._listeners:
            self._add(listener.finish())
        self._fed = math.inf

    def take_unheard(self) -> list[Unheard]:
        """The speech that wasn't heard, since the last call."""
        return [span for listener in self._listeners for span in listener.take_unheard()]

    def said_in(self, start: float, end: float) -> list[Utterance]:
        """The utterances that overlap a window that is settled. Windows must come in order."""
        count = bisect_left(self._heard, end, key=lambda utterance: utterance.start)
        new, self._heard = self._heard[:count], self._heard[count:]
        while self._cues and self._cues[0].start < end:
            new.append(self._cues.popleft())
        self._current = [utterance for utterance in self._current if utterance.end > start - _LATEST]
        new = without_repeats(new, [*self._current, *self._heard[:4]])
        said = [utterance for utterance in self._current if utterance.end > start] + new
        self._current += new
        return sorted(said, key=lambda utterance: utterance.start)

    def _add(self, utterances: list[Utterance]) -> None:
        if utterances:
            self._heard = sorted(self._heard + utterances, key=lambda utterance: utterance.start)
