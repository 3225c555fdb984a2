"""Rolling captions show each line again as it moves up. It was said only once."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from pysubs2 import SSAEvent

_TOUCHING_MS = 250
# Nothing is said in a cue this short. It only holds the old text while the lines move.
_HOLD_MS = 100
# Where line breaks don't mark what is carried over, fewer words than this may match by chance.
_LEAST_WORDS = 3
# A rolling screen is a few short rows.
_LONGEST_TEXT = 400


class _Cue(NamedTuple):
    start: int
    end: int
    text: str


class _Carry(NamedTuple):
    """How a cue begins with the end of the one before.

    Attributes:
        length: How many characters are carried over.
        grows: Whether the last line is still being written.
        telling: Whether this is evidence that the captions roll.
    """

    length: int = 0
    grows: bool = False
    telling: bool = False


def unroll(events: Iterable[SSAEvent]) -> list[SSAEvent]:
    """One track's events as plain text, each with only what it adds to the screen."""
    spoken = (event for event in events if not event.is_comment and not event.is_drawing)
    cues = sorted((_Cue(e.start, e.end, text) for e in spoken if (text := _tidy(e.plaintext))), key=lambda c: c.start)
    if not cues:
        return []
    carries = [_Carry(), *(_carry(before, after) for before, after in pairwise(cues))]
    # Ordinary subtitles repeat a line now and then, because it is said again. Rolling ones do it all the time.
    rolls = 2 * sum(carry.telling for carry in carries) >= max(len(cues) - 1, 1)
    kept: list[SSAEvent] = []
    for index, (cue, carry) in enumerate(zip(cues, carries, strict=True)):
        neighbours = carries[index - 1 : index] + carries[index + 1 : index + 2]
        if not (rolls or cue.end - cue.start < _HOLD_MS or any(other.telling for other in neighbours)):
            carry = _Carry()
        added = cue.text[carry.length :].replace("\n", r"\N")
        if carry.grows:
            kept[-1].text += added
            kept[-1].end = max(kept[-1].end, cue.end)
        elif added:
            kept.append(SSAEvent(cue.start, cue.end, added))
    return kept


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _carry(before: _Cue, after: _Cue) -> _Carry:
    if len(before.text) > _LONGEST_TEXT:
        return _Carry()
    touching = after.start - before.end <= _TOUCHING_MS
    old, new = before.text.replace("\n", " "), after.text.replace("\n", " ")
    if touching and old == new and after.end - after.start < _HOLD_MS:
        return _Carry(len(new), telling=True)
    partial = None
    for word in re.finditer(r"\S+", old):
        start, length = word.start(), len(old) - word.start()
        # The same cue twice is the same thing said twice, unless its lines can have moved up.
        if not new.startswith(old[start:]) or (start == 0 and old == new):
            continue
        starts_line, ends_line = start == 0 or before.text[start - 1] == "\n", after.text[length:][:1] in ("", "\n")
        if starts_line and ends_line and (touching or length < len(new)):
            return _Carry(length, telling=touching)
        whole_words = new[length:][:1] in ("", " ") and len(old[start:].split()) >= _LEAST_WORDS
        if touching and partial is None and (starts_line or whole_words):
            # A finished sentence that opens the next cue too may well have been said again.
            partial = _Carry(length, grows=starts_line, telling=old[-1] not in ".!?")
    # Amid rolling captions, a screen of several lines that stays the same has only been drawn again.
    redrawn = touching and old == new and "\n" in after.text
    return partial or _Carry(len(new) if redrawn else 0)
