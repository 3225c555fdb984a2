"""A phrase that is said over and over is heard one copy at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from explicitscan.networks.alignment import TimedWord
from explicitscan.rating.profanity import shipped
from explicitscan.speech import doubts, near_misses
from explicitscan.speech.hearing import Hearing
from explicitscan.speech.sentences import confidence, text_of
from explicitscan.speech.voice import Voice

#: A later hearing, and the one that it is a part of.
Answer = tuple[Hearing, Hearing]
_LEAST_PIECE = 0.85
# A copy shares so many of a phrase's letters, and a whole one has so much of its length.
_A_COPY, _WHOLE = 0.5, 0.7


def without_runs(hearing: Hearing, runs: Sequence[tuple[int, int, int]]) -> tuple[Hearing, list[Voice]]:
    """Repeats are miscounted and mistimed, so they are cut apart. The words around them say where they lie."""
    voice, words, english = hearing.voice, hearing.words, hearing.english
    written, parts = [], []
    done, time = 0, voice.time
    for first, stop, period in doubts.joined(runs):
        stop = len(words) if hearing.stuck and stop == runs[-1][1] else stop
        start = words[first - 1].end if first else voice.time
        end = words[stop].start if stop < len(words) else voice.end + 1
        if before := words[done:first]:
            written += before
            parts += doubts.holes(voice.between(time, start), before)
        # Whisper is only reliable with one copy at a time, so a piece is too short for two.
        phrase = words[first : first + period]
        longest = max(2 * doubts.least_seconds(phrase), _LEAST_PIECE)
        parts += doubts.copies(replace(voice.between(start, end), phrase=text_of(phrase)), longest)
        english = [word for word in english if not start <= word.start < end]
        done, time = stop, end
    if after := words[done:]:
        parts += doubts.holes(voice.between(time, voice.end + 1), after)
    return replace(hearing, written=written + after, english=english), parts


def rejoin(answers: Sequence[Answer]) -> tuple[list[Answer], list[tuple[Voice, Hearing]]]:
    """Pieces that turn out to be no repeats were cut out of a sentence, which is to be heard again whole."""

    def is_stray(hearing: Hearing) -> bool:
        phrase = hearing.voice.phrase
        return bool(phrase) and doubts.likeness(phrase, text_of(hearing.words)) < _A_COPY

    answers = [answer for _, run in groupby(answers, _run_of) for answer in _agreed(list(run))]
    standing, again = [], []
    for (stray, _), group in groupby(answers, lambda pair: (is_stray(pair[0]), _run_of(pair))):
        pairs = list(group)
        (first, before), (last, _) = pairs[0], pairs[-1]
        if stray and len(pairs) > 1:
            again.append((before.voice.between(first.voice.time, last.voice.end), before))
        else:
            standing += pairs
    return standing, again


def _run_of(pair: Answer) -> tuple[str, int]:
    return pair[0].voice.phrase, id(pair[1])


def _agreed(run: Sequence[Answer]) -> Sequence[Answer]:
    """A copy alone is easily misheard. Whether it swears follows the run as a whole, unless most copies differ."""
    phrase, language = run[0][0].voice.phrase, run[0][0].language
    if not phrase:
        return run
    in_run = bool(shipped().locate(phrase, language))

    def differs(hearing: Hearing) -> bool:
        said = text_of(hearing.words)
        alone = bool(shipped().locate(said, language))
        if in_run == alone or (alone and confidence(hearing.words) > near_misses.UNSURE):
            return False
        return len(said) >= _WHOLE * len(phrase) and doubts.likeness(phrase, said) >= _A_COPY

    odd = [differs(hearing) for hearing, _ in run]
    if 2 * sum(odd) > len(odd):
        return run
    return [
        (_as_phrase(hearing) if is_odd else hearing, before) for (hearing, before), is_odd in zip(run, odd, strict=True)
    ]


def _as_phrase(hearing: Hearing) -> Hearing:
    words, sureness = hearing.words, confidence(hearing.words)
    said = [TimedWord(0, 0, f" {text}", sureness) for text in hearing.voice.phrase.split()]
    return replace(hearing, written=doubts.spread(said, words[0].start, words[-1].end))


def closed(hearing: Hearing) -> Hearing:
    """A whole copy of a repeated phrase is a sentence. A shorter phrase may be a stammer at the start of one."""
    *words, last = hearing.words
    if len(words) < 2 or doubts.letters(text_of(hearing.words)) != doubts.letters(hearing.voice.phrase):
        return hearing
    ending = "" if last.text.endswith(("!", "?", ".")) else "."
    return replace(hearing, written=[*words, replace(last, text=last.text.rstrip(",") + ending)])
