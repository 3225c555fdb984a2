"""Joining what several tracks and subtitles say into one transcript, and cutting it into what is judged."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from explicitscan.rating.languages import ENGLISH
from explicitscan.rating.profanity import shipped
from explicitscan.results import Utterance
from explicitscan.times import overlap

#: How early or late a subtitle can be.
NEARBY = 1.0
# Only the latest few utterances can be one's twin, and a flood of cues mustn't cost their square.
_TWINS = 64
_LONGEST_PASSAGE = 40
_SENTENCE_BREAK = re.compile(r"(?<=[.?!])\s+(?![a-z])|(?<=[。？！])")


class Foreign(str):
    """A passage that is not in English."""

    __slots__ = ()


@lru_cache(8 * _TWINS)
def _plain(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))


def without_repeats(utterances: Iterable[Utterance], known: Sequence[Utterance] = ()) -> list[Utterance]:
    """Drop each utterance whose every word is in another at the same time. What was heard is preferred."""
    kept: list[Utterance] = []
    earlier, latest = known[-_TWINS:], deque[Utterance](maxlen=_TWINS)
    for utterance in sorted(utterances, key=lambda u: (u.origin != "speech", u.start, -len(u.text))):
        plain = _plain(utterance.text)
        holders = (x for x in chain(earlier, latest) if plain in _plain(x.text) or plain in _plain(x.english))
        if not any(_may_repeat(utterance, other) for other in holders):
            kept.append(utterance)
            latest.append(utterance)
    return kept


def coincide(a: Utterance, b: Utterance) -> bool:
    """Whether two utterances could be the same moment of speech. Subtitles are often a little early or late."""
    return overlap((a.start, a.end), (b.start, b.end)) > (-NEARBY if a.origin != b.origin else 0.0)


def _may_repeat(utterance: Utterance, other: Utterance) -> bool:
    return coincide(utterance, other) and (utterance.origin, other.origin) != ("speech", "subtitle")


def quote(utterance: Utterance) -> str:
    """The original if its language is one that is checked, and otherwise any translation."""
    return utterance.text if utterance.language in shipped().languages else utterance.english


def passages(utterance: Utterance, multilingual: bool = False, well_translated: bool = False) -> list[str]:
    """The pieces of an utterance that are judged, each short enough that nothing in it is drowned or cut off.

    Args:
        multilingual: Whether the encoder reads other languages. Then the original is judged.
        well_translated: Whether a translation is judged too, even where the original's language is one that is checked.
    """
    in_doubt = utterance.language is None and utterance.origin == "subtitle" and any(map(str.isalpha, utterance.text))
    if not multilingual or (utterance.language in (ENGLISH, None) and not in_doubt):
        return _cut(utterance.english)
    translated = utterance.translation and (well_translated or utterance.language not in shipped().languages)
    english = _cut(utterance.english) if in_doubt or translated else []
    return [*english, *map(Foreign, _cut(utterance.text))]


def _cut(text: str) -> list[str]:
    found = []
    for sentence in _SENTENCE_BREAK.split(text):
        words = sentence.split()
        starts = range(0, max(len(words) - _LONGEST_PASSAGE // 2, 1), _LONGEST_PASSAGE // 2)
        found += [" ".join(words[start : start + _LONGEST_PASSAGE]) for start in starts]
    return [passage for passage in found if passage] or [text]
