"""Whisper learnt from tidied subtitles, and where it is unsure it writes `dam`, `frucker` or `for cough`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from itertools import pairwise

from explicitscan.networks.alignment import TimedWord
from explicitscan.rating.languages import ENGLISH
from explicitscan.rating.profanity import shipped
from explicitscan.speech.doubts import letters, likeness
from explicitscan.speech.sentences import confidence, text_of

#: Told that this was said just before, Whisper writes swearing as readily as any other word.
COARSE_TALK = " Oh, shit. Damn it! What the hell, you fucking asshole?"
#: The log probability below which a word may be a near miss.
UNSURE = -0.4
# Shares of letters in common.
_COULD_BE, _LOOKS_ALIKE, _NEARLY_THE_SAME = 0.45, 0.6, 0.7
_SAME_RUN = 4.0


def has_near_miss(words: Sequence[TimedWord]) -> bool:
    """Whether a word that the decoder was unsure of, alone or with the next, is spelt much like a swear word."""
    return any(
        get_close_matches(letters(text_of(words[index:stop])), _swear_words(), 1, _LOOKS_ALIKE)
        for index, word in enumerate(words)
        if word.log_probability < UNSURE and not _swears([word])
        for stop in (index + 1, index + 2)
    )


def corrected(words: Sequence[TimedWord], coarse: Sequence[TimedWord]) -> list[TimedWord]:
    """`words`, with the swear words of a hearing after `COARSE_TALK` where those are surer, and spelt alike."""
    result: list[TimedWord] = []
    mistaken = set()
    plain, other = ([letters(word.text) for word in each] for each in (words, coarse))
    for change, a, b, c, d in SequenceMatcher(None, plain, other, autojunk=False).get_opcodes():
        old, new, spelling = words[a:b], coarse[c:d], tuple(plain[a:b])
        # Having made a mistake once, the decoder is sure of it the next time.
        if change == "replace" and _swears(new) > _swears(old) and (spelling in mistaken or _explains(new, old)):
            mistaken.add(spelling)
            old = new
        result += old
    return result


def in_repeats(words: Sequence[TimedWord]) -> list[TimedWord]:
    """Where a phrase is said over and over, a near miss is the swear word that was heard in its other copies."""
    result = list(words)
    pairs = [(word, letters(following.text)) for word, following in pairwise(words)]
    swears = [(word, following) for word, following in pairs if _swears([word])]
    for index, (word, following) in enumerate(pairs):
        copies = (x for x, after in swears if after == following and abs(x.start - word.start) < _SAME_RUN)
        alike = [copy for copy in copies if likeness(copy.text, word.text) >= _NEARLY_THE_SAME]
        if len(alike) >= 2 and not _swears([word]):
            result[index] = replace(word, text=re.sub(r"[\w'-]+", letters(alike[0].text), word.text, count=1))
    return result


def _explains(new: Sequence[TimedWord], old: Sequence[TimedWord]) -> bool:
    if confidence(old) >= UNSURE:
        return False
    if confidence(new) > confidence(old) and likeness(text_of(old), text_of(new)) >= _COULD_BE:
        return True
    # In a passage that is garbled both times, the swear word may be the one thing that is clear.
    clear = [word for word in new if word.log_probability >= UNSURE and _swears([word])]
    spellings = [text_of(old[index:stop]) for index in range(len(old)) for stop in (index + 1, index + 2)]
    return any(likeness(word.text, spelling) >= _NEARLY_THE_SAME for word in clear for spelling in spellings)


def _swears(words: Sequence[TimedWord]) -> int:
    return len(shipped().locate(text_of(words), ENGLISH))


@cache
def _swear_words() -> list[str]:
    return shipped().list_for(ENGLISH).single_words()
