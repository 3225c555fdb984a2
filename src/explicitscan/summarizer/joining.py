"""Several chunks' captions become one text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_FILLER = frozenset(("a", "an", "the", "is", "are", "in", "on", "of", "and", "with", "to", "at", "his", "her", "their"))
# Where a caption can be cut short and stay whole: before a further phrase, or before what somebody is doing.
_PHRASE = re.compile(
    r"\b(?:(?:wo)?m[ae]n|person|people|child|children|players?)(?= (?:is |are )?\w+ing\b)"
    r"|(?<!\bis)(?<!\bare)(?= (?:is |are )?(?:in|on|at|inside|near|with|while|and) |[,.] )",
    re.IGNORECASE,
)


class Caption(NamedTuple):
    """What the captioner said of one chunk, and the score of that chunk's best window."""

    text: str
    score: float


def in_common(captions: Sequence[Caption]) -> str:
    """One sentence: the caption that the others bear out best, as far as any of them does.

    If they share nothing, as different shots may not, that leaves the subject of the highest-scoring one.
    """
    texts = [" ".join(x.text.split()) for x in sorted(captions, key=lambda x: -x.score) if _words(x.text)]
    if len(texts) < 2:
        return _sentence(texts[0]) if texts else ""
    counts = Counter(word for text in texts for word in _words(text))
    shared = {word for word, count in counts.items() if count > 1}
    shortened = [_as_far_as(text, shared) for text in texts]
    return _sentence(max(shortened, key=lambda text: sum(counts[word] - 1 for word in _words(text))))


def in_turn(captions: Sequence[Caption]) -> str:
    """A sentence for each caption, less any that mostly repeats an earlier one."""
    told: list[str] = []
    for text, _ in captions:
        if (words := _words(text)) and all(len(words & _words(earlier)) < 0.7 * len(words) for earlier in told):
            told.append(text)
    return " ".join(map(_sentence, told))


def _as_far_as(text: str, shared: set[str]) -> str:
    """The subject, and each further phrase up to the first with a word that isn't shared."""
    ends = [end for match in _PHRASE.finditer(text) if _words(text[: (end := match.end())])]
    kept, *later = *ends, len(text)
    for end in later:
        if not _words(text[kept:end]) <= shared:
            break
        kept = end
    return text[:kept]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _FILLER


def _sentence(text: str) -> str:
    text = " ".join(text.split()).rstrip(".,;: ")
    return text[0].upper() + text[1:] + "." * (text[-1] not in "!?")
