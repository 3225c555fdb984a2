"""Timed words become utterances."""

import re
from collections.abc import Sequence
from dataclasses import replace

from explicitscan.networks.alignment import TimedWord
from explicitscan.results import Utterance, Word
from explicitscan.times import overlap

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)(?<!\bSt)(?<!\.)[.?!。？！؟।][\"']?$")
_LONGEST_SENTENCE = 32
_LONG_PAUSE = 1.5


def sentences(words: Sequence[TimedWord]) -> list[list[TimedWord]]:
    found: list[list[TimedWord]] = []
    for word in words:
        last = found[-1] if found else []
        room = 0 < len(last) < _LONGEST_SENTENCE
        if room and word.start - last[-1].end < _LONG_PAUSE and not _SENTENCE_END.search(last[-1].text):
            last.append(word)
        else:
            found.append([word])
    return [sentence for sentence in found if any(c.isalnum() for word in sentence for c in word.text)]


def text_of(words: Sequence[TimedWord]) -> str:
    return "".join(word.text for word in words).strip()


def confidence(words: Sequence[TimedWord]) -> float:
    """The mean of their log probabilities."""
    return sum(word.log_probability for word in words) / len(words) if words else -float("inf")


def utterances(words: Sequence[TimedWord], language: str, english: Sequence[TimedWord]) -> list[Utterance]:
    """One voice's sentences, each with the sentences of the translation that lie nearest to it."""
    found = []
    for sentence in sentences(words):
        timed = tuple(Word(round(word.start, 3), round(word.end, 3), word.text.strip()) for word in sentence)
        found.append(Utterance(timed[0].start, timed[-1].end, text_of(sentence), language=language, words=timed))
    for sentence in sentences(english) if found else ():
        shared = [overlap((sentence[0].start, sentence[-1].end), (said.start, said.end)) for said in found]
        index = shared.index(max(shared))
        found[index] = replace(
            found[index], translation=f"{found[index].translation or ''} {text_of(sentence)}".strip()
        )
    return found
