"""Joining what several tracks and subtitles say into one transcript."""

import re
from collections.abc import Iterable, Sequence

from explicitscan.results import Utterance
from explicitscan.times import overlap

#: How early or late a subtitle can be.
NEARBY = 1.0
_TWINS = 64
_LONGEST_PASSAGE = 40


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def without_repeats(utterances: Iterable[Utterance], known: Sequence[Utterance] = ()) -> list[Utterance]:
    """Drop each utterance whose every word is in another at the same time. What was heard is preferred."""
    kept: list[Utterance] = []
    for utterance in sorted(utterances, key=lambda u: (u.origin != "speech", u.start, -len(u.text))):
        # Only the latest few can be its twin, and a flood of cues mustn't cost their square.
        if not any(_repeats(utterance, other) for other in (*known[-_TWINS:], *kept[-_TWINS:])):
            kept.append(utterance)
    return kept


def coincide(a: Utterance, b: Utterance) -> bool:
    """Whether two utterances could be the same moment of speech. Subtitles are often a little early or late."""
    return overlap((a.start, a.end), (b.start, b.end)) > (-NEARBY if a.origin != b.origin else 0.0)


def _repeats(utterance: Utterance, other: Utterance) -> bool:
    if not coincide(utterance, other) or (utterance.origin, other.origin) == ("speech", "subtitle"):
        return False
    return any(f" {_plain(utterance.text)} " in f" {_plain(text)} " for text in (other.text, other.english))


def passages(utterance: Utterance) -> list[str]:
    """The pieces of an utterance that are judged, each short enough that nothing in it is drowned or cut off."""
    found = []
    for sentence in re.split(r"(?<=[.?!])\s+(?![a-z])", utterance.english):
        words = sentence.split()
        starts = range(0, max(len(words) - _LONGEST_PASSAGE // 2, 1), _LONGEST_PASSAGE // 2)
        found += [" ".join(words[start : start + _LONGEST_PASSAGE]) for start in starts]
    return [passage for passage in found if passage] or [utterance.english]
