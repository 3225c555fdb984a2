"""Finding the parts of a voice that its transcript doesn't account for."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.alignment import TimedWord
from explicitscan.speech.voice import FRAME, SPOKEN, VOICED, Voice
from explicitscan.times import merge, subtract

_LONGEST_PHRASE = 24
# A word lasts at most this long, and this much more for each letter. One that is timed as longer hides a passage.
_WORD_SECONDS, _LETTER_SECONDS = 0.5, 0.09
_LEAST_HOLE, _LEAST_SPOKEN_HOLE = 0.9, 0.45
_PAD = 0.3
_DOUBLE = 1.6  # Times the usual piece of a run.
_SHORTEST_PIECE = 10  # In frames.
# A phrase takes at least this long to say, and this much more for each letter.
_PHRASE_SECONDS, _QUICKEST_LETTER = 0.15, 0.06


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def likeness(a: str, b: str) -> float:
    """The share of their letters that two texts have in common."""
    return SequenceMatcher(None, letters(a), letters(b)).ratio()


def repeats(words: Sequence[TimedWord], copies: int) -> list[tuple[int, int, int]]:
    """Each run of at least so many copies of a phrase: its first word, the word after it, and the phrase's length."""
    plain = [letters(word.text) for word in words]
    runs, first = [], 0
    while first < len(plain):
        for period in range(1, _LONGEST_PHRASE + 1):
            stop = first + period
            while stop < len(plain) and plain[stop] == plain[stop - period]:
                stop += 1
            if stop - first >= copies * period:
                runs.append((first, stop, period))
                first = stop
                break
        else:
            first += 1
    return runs


def joined(runs: Sequence[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Runs with hardly a word between them as one, since nothing says where they meet."""
    found: list[tuple[int, int, int]] = []
    for first, stop, period in runs:
        if found and first - found[-1][1] <= found[-1][2]:
            first, _, period = found.pop()
        found.append((first, stop, period))
    return found


def least_seconds(phrase: Sequence[TimedWord]) -> float:
    """About the least time in which it can be said."""
    return _PHRASE_SECONDS + _QUICKEST_LETTER * sum(len(letters(word.text)) for word in phrase)


def without_echoes(words: Sequence[TimedWord], voice: Voice) -> list[TimedWord]:
    """Leave out the repeats that there was no time to say. The decoder makes them up when it misses where to stop."""
    kept = list(words)
    for first, stop, period in reversed(repeats(words, 2)):
        start = words[first - 1].end if first else voice.time
        room = voice.between(start, words[stop].start if stop < len(words) else voice.end).voiced_seconds()
        count = max(int(room / least_seconds(words[first : first + period]) + 0.2), 1) * period
        # In mid-sentence, a word that comes twice was said twice.
        if count <= stop - first - period and (stop == len(words) or stop - first >= 3 * period):
            kept[first:stop] = spread(words[first : first + count], words[first].start, words[stop - 1].end)
    return kept


def spread(words: Sequence[TimedWord], start: float, end: float) -> list[TimedWord]:
    """Words timed by their lengths."""
    edges = np.cumsum([0, *(len(letters(word.text)) + 1 for word in words)])
    times = (start + (end - start) * edges / edges[-1]).tolist()
    return [replace(word, start=a, end=b) for word, (a, b) in zip(words, pairwise(times), strict=True)]


def holes(voice: Voice, words: Sequence[TimedWord]) -> list[Voice]:
    """The voiced parts that no word covers. With no word at all that is the whole voice, however short."""
    if not words:
        return [voice]
    # A word's span takes in the pause before it, so its end says best where it is.
    covered = ((max(x.start, x.end - _WORD_SECONDS - _LETTER_SECONDS * len(x.text)), x.end) for x in words)
    parts = (voice.between(start, end) for start, end in subtract([(voice.time, voice.end)], covered))
    large = (x for x in parts if x.voiced_seconds() >= _LEAST_HOLE or x.voiced_seconds(SPOKEN) >= _LEAST_SPOKEN_HOLE)
    return [phrase for part in large for phrase in _phrases(part)]


def _phrases(voice: Voice) -> list[Voice]:
    """A voice parted at its long pauses, where the decoder is apt to stop."""
    times = voice.time + np.flatnonzero(voice.scores > VOICED) * FRAME / SAMPLE_RATE
    spans = merge((time - _PAD, time + _PAD) for time in times.tolist())
    return [voice.between(*span) for span in spans] if len(spans) > 1 else [voice]


def copies(run: Voice, longest: float) -> list[Voice]:
    """A run of repeats in pieces. One that holds far more voice than the others is cut again."""
    first = pieces(run, longest)
    most = max(_DOUBLE * float(np.median([piece.voiced_seconds() for piece in first])), 0.8)
    return [part for piece in first for part in (_halves(piece) if piece.voiced_seconds() > most else [piece])]


def pieces(voice: Voice, longest: float) -> list[Voice]:
    """A voice cut at its quietest moments, until no piece lasts over `longest` seconds, which is at least 0.8."""
    if voice.seconds <= longest:
        return [voice]
    return [piece for half in _halves(voice) for piece in pieces(half, longest)]


def _halves(voice: Voice) -> list[Voice]:
    count = len(voice.samples) // FRAME
    energy = (np.diff(voice.samples[: count * FRAME].reshape(count, FRAME)) ** 2).sum(1)
    # A pause outlasts the closure of a consonant.
    smooth = np.convolve(np.sqrt(energy), np.ones(5), "same")
    margin = max(count // 4, _SHORTEST_PIECE)
    cut = voice.time + (margin + int(smooth[margin:-margin].argmin()) + 0.5) * voice.seconds / count
    return [voice.between(voice.time, cut), voice.between(cut, voice.end + 1)]
