"""Whatever the first hearing leaves in doubt is heard again. What is still not made out is reported."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from explicitscan.networks.alignment import TimedWord
from explicitscan.networks.whisper import Whisper
from explicitscan.rating.languages import ENGLISH
from explicitscan.results import Utterance
from explicitscan.speech import doubts, near_misses, repeats
from explicitscan.speech.hearing import Hearing, hear, is_spoken
from explicitscan.speech.sentences import utterances
from explicitscan.speech.voice import SPOKEN, Voice

# This many seconds that Silero is sure of, or this many different words that sound like a language, are not just noise.
_SURELY_WORDS, _LEAST_WORDS = 0.35, 4
# How Whisper spells a laugh, a cry or a grunt.
_CRY = re.compile("[aeiouhmrgw]+")
_LEAST_VOICE = 0.12
_TURNS = 3
# A larger model also hears any voice with a word that is less probable than this.
_UNSURE_WORD = -0.9


def settle(
    first: Sequence[Hearing], whisper: Callable[[], Whisper], larger: bool = False
) -> tuple[list[Utterance], list[Voice]]:
    """The utterances in some voices that were heard once, and the parts of them that can't be made out.

    Args:
        whisper: Gives the model for the second hearing, which may not be needed.
        larger: Whether that model is worth asking about mere uncertainty.
    """
    kept, unheard = [], []
    again: list[tuple[Voice, Hearing]] = []
    for hearing in first:
        rest, parts = _doubts(hearing, larger)
        kept.append(rest)
        again += [(part, hearing) for part in parts if part.voiced_seconds() >= _LEAST_VOICE]
    for turn in range(_TURNS):
        if not again:
            break
        later = hear(whisper(), [part for part, _ in again], [before.language for _, before in again])
        pairs = [(hearing, before) for hearing, (_, before) in zip(later, again, strict=True)]
        answers, again = repeats.rejoin(pairs)
        for hearing, before in answers:
            kept.append(repeats.closed(hearing) if hearing.words else _part_of(before, hearing.voice))
            holes = doubts.holes(hearing.voice, kept[-1].words)
            # A hearing that got somewhere may only have stopped early.
            if hearing.words and turn + 1 < _TURNS:
                again += [(replace(part, phrase=""), hearing) for part in holes if is_spoken(part)]
            else:
                unheard += [part for part in holes if _holds_words(part, hearing)]
    return _utterances(kept), unheard


def _doubts(hearing: Hearing, larger: bool) -> tuple[Hearing, list[Voice]]:
    """What stands of a hearing, and the parts to hear again."""
    voice, words = hearing.voice, hearing.words
    if not (words or hearing.like_a_language or is_spoken(voice)):
        return hearing, []
    if runs := doubts.repeats(words, 3):
        return repeats.without_runs(hearing, runs)
    if hearing.stuck or (larger and any(word.log_probability < _UNSURE_WORD for word in words)):
        return replace(hearing, written=[], english=[]), [voice]
    return hearing, doubts.holes(voice, words)


def _part_of(hearing: Hearing, part: Voice) -> Hearing:
    written, english = (
        [x for x in each if part.time <= x.start < part.end] for each in (hearing.words, hearing.english)
    )
    return replace(hearing, voice=part, written=written, english=english)


def _holds_words(part: Voice, hearing: Hearing) -> bool:
    """Whether it is speech or song, and not laughter, a cry, a crowd or an instrument."""
    written = {doubts.letters(word.text) for word in hearing.written if part.time <= word.start < part.end} - {""}
    if written and all(map(_CRY.fullmatch, written)):
        return False
    if part.voiced_seconds(SPOKEN) >= _SURELY_WORDS:
        return True
    return hearing.like_a_language and len(written) >= _LEAST_WORDS and not hearing.stuck


def _utterances(hearings: Sequence[Hearing]) -> list[Utterance]:
    """A sentence can run on from one voice into the next, on the same channel and in the same language."""

    def speaker(hearing: Hearing) -> tuple[int, str]:
        return -1 if hearing.voice.channel is None else hearing.voice.channel, hearing.language

    def in_order(words: list[TimedWord]) -> list[TimedWord]:
        return sorted(words, key=lambda word: word.start)

    found = []
    for (_, language), group in groupby(sorted(hearings, key=speaker), speaker):
        same = list(group)
        words, english = [w for x in same for w in x.words], [w for x in same if x.words for w in x.english]
        words = near_misses.in_repeats(in_order(words)) if language == ENGLISH else in_order(words)
        found += utterances(words, language, in_order(english))
    return sorted(found, key=lambda utterance: utterance.start)
