"""Encoded windows wait for what is said in them."""

from collections import deque
from collections.abc import Callable, Sequence

import torch

from explicitscan.features.encoded import Encoded, Line
from explicitscan.features.reading import Reader
from explicitscan.media import Media
from explicitscan.results import Utterance
from explicitscan.segmenter import Window
from explicitscan.speech.dialogue import Dialogue
from explicitscan.speech.unchecked import UncheckedLanguages
from explicitscan.timing import timing

#: Says whether anything is flagged in some successive windows, whatever is said in them.
Flagged = Callable[[Sequence[Encoded]], bool]
# A segment is final once the seconds after it have been scored too.
_AFTERMATH = 6.0


class SpeechWaiter:
    """Holds windows back until their speech is known. A live one never waits, and its speech joins a later window.

    Args:
        ears: The name of a stream whose tokens the search for singing can use.
        flagged: If given, speech doesn't wait for company while that would hold back a finding.
    """

    def __init__(
        self,
        media: Media,
        dialogue: Dialogue,
        reader: Reader,
        unchecked: UncheckedLanguages,
        ears: str,
        flagged: Flagged | None = None,
    ) -> None:
        self._ears, self._flagged = ears, flagged
        self._media, self._dialogue, self._reader, self._unchecked = media, dialogue, reader, unchecked
        self._waiting: deque[Encoded] = deque()
        self._lines: dict[Utterance, Line] = {}
        self._unjudged: list[Encoded] = []
        self._reached = self._urgent_until = 0.0
        if not media.arriving:
            with timing("subtitles"):
                dialogue.read(media.subtitles())

    @torch.no_grad()
    def feed(self, pairs: Sequence[tuple[Window, Encoded]]) -> None:
        self._waiting += (encoded for _, encoded in pairs)
        if self._flagged:
            self._unjudged += (encoded for _, encoded in pairs)
        for window, encoded in pairs:
            if self._media.arriving:
                self._dialogue.read(window.cues)
            tokens = [track[self._ears].tokens for track in encoded.sound if self._ears in track]
            self._dialogue.listen(window, tokens, live=self._media.live)
            self._reached = window.end

    @torch.no_grad()
    def finish(self) -> list[Encoded]:
        self._dialogue.finish()
        if not self._waiting and self._dialogue.unheard_from < self._reached:
            # The last words of a live feed have no later window to join.
            self._waiting.append(Encoded(self._reached, self._reached + 0.001))
        return self.release()

    def abandon(self, cause: str) -> list[Encoded]:
        """The windows that still wait, without their speech."""
        waiting, self._waiting = list(self._waiting), deque()
        start = min([self._dialogue.unheard_from, *(window.start for window in waiting[:1])])
        if start < (end := waiting[-1].end if waiting else self._reached):
            self._media.lose(start, end, cause, "speech")
        return waiting

    @torch.no_grad()
    def release(self) -> list[Encoded]:
        """The windows that need wait no longer."""
        self._hurry()
        for start, end, cause, lasting in self._dialogue.take_unheard():
            self._media.lose(start, end, cause, "speech", lasting=lasting)
        ready = [x for x in self._waiting if self._media.live or x.end <= self._dialogue.settled]
        said = [self._dialogue.said_in(window.start, window.end) for window in ready]
        new = [x for x in dict.fromkeys(x for group in said for x in group) if x not in self._lines]
        self._unchecked.add(new)
        with timing("text"):
            lines = self._lines | dict(zip(new, self._reader.lines(new, self._dialogue.upcoming), strict=True))
        for window, group in zip(ready, said, strict=True):
            window.speech = [lines[utterance] for utterance in group]
            # A line that runs on into the next window is the same line there.
            self._lines = dict(zip(group, window.speech, strict=True))
            self._waiting.popleft()
        return ready

    def _hurry(self) -> None:
        """Hear the speech that holds back a finding."""
        held_from = self._waiting[0].start if self._waiting else self._reached
        self._unjudged = [x for x in self._unjudged if x.end + _AFTERMATH > held_from]
        if not self._flagged or self._media.live or not self._dialogue.is_behind:
            return
        new, self._unjudged = self._unjudged, []
        with timing("scoring"):
            if new and self._flagged(new):
                self._urgent_until = self._reached + _AFTERMATH
        if held_from < self._urgent_until:
            self._dialogue.catch_up()
