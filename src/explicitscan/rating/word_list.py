"""One language's words in tiers, and finding them in a text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from explicitscan.categories import SEVERITIES, Severity
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.rating.languages import ENGLISH

LISTS = (*SEVERITIES, "allowed")
_WORD = re.compile(r"[^\W_](?:[^\W_]|[*#@$]+(?=[^\W_])|\*+)*")
_ENDINGS = ("ing", "in", "ed", "er", "s")
_LONGEST_MASK = 40


class Match(NamedTuple):
    """The words from `first` up to `stop` are listed. `stem` is the same for the entry's other forms."""

    first: int
    stop: int
    tier: Severity
    stem: str


class WordList:
    """Only whole words and phrases match, so nothing is found inside an innocent word.

    Args:
        lists: Entries for each tier, and `allowed` for innocent phrases that hold one.
    """

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        for name, entries in lists.items():
            if name not in LISTS:
                raise unknown("profanity tier", name, LISTS)
            if not isinstance(entries, list | tuple) or not all(
                isinstance(e, str) and _WORD.search(e) for e in entries
            ):
                raise ExplicitScanError(f"The profanity tier {name!r} must be a list of words.")
        self.lists = {name: list(lists.get(name, ())) for name in LISTS}
        self._patterns = {name: _compile(entries) for name, entries in self.lists.items()}

    def match(self, words: Sequence[str]) -> list[Match]:
        """The entries among some words from `split`, the worst first."""
        text = " ".join(map(self._unmask, words))
        hits = [(name, hit) for name in LISTS[::-1] for hit in self._patterns[name].finditer(text)]
        if not hits:
            return []
        offsets = accumulate((len(word) + 1 for word in text.split()), initial=0)
        index_at = {offset: index for index, offset in enumerate(offsets)}
        taken: set[int] = set()
        found = []
        for name, hit in hits:
            span = range(index_at[hit.start()], index_at[hit.end() + 1])
            if name in SEVERITIES and taken.isdisjoint(span):
                found.append(Match(span.start, span.stop, name, hit[int(hit.lastindex or 0)][:4]))
            taken.update(span)
        return found

    def single_words(self) -> list[str]:
        """Each entry of one word, the worst first, with the usual endings where it allows any."""
        forms = (
            entry.strip("*").casefold() + ending
            for tier in SEVERITIES[::-1]
            for entry in self.lists[tier]
            for ending in ("", *(_ENDINGS if entry.endswith("*") else ()))
        )
        return [form for form in forms if form.isalnum()]

    def _unmask(self, word: str) -> str:
        """Subtitles and Whisper write `f***ing`. It stands for the worst listed word that fits."""
        if word.isalnum() or len(word) >= _LONGEST_MASK:
            return word
        # One star at the end closes *emphasis*.
        if word[:-1].isalnum():
            return word[:-1]
        return next(filter(re.compile(re.sub(r"[*#@$]", ".", word)).fullmatch, self.single_words()), word)


def by_language(words: Mapping[str, Any]) -> dict[str, WordList]:
    """The lists at the top, which are English, and those in each language's table or under names like `es.strong`."""
    tables: dict[str, dict[str, Any]] = {ENGLISH: {}}
    for key, value in words.items():
        language, _, name = (key, "", "") if isinstance(value, Mapping) else str(key).rpartition(".")
        if language and not re.fullmatch("[a-z]{2,3}", language):
            raise ExplicitScanError(f"A word list's table is named by a language code such as 'es', not {language!r}.")
        table = tables.setdefault(language or ENGLISH, {})
        for tier, entries in (value if isinstance(value, Mapping) else {name: value}).items():
            if table.setdefault(tier, entries) is not entries:
                raise ExplicitScanError(f"The word list gives {tier!r} twice for {language or ENGLISH!r}.")
    return {language: WordList(lists) for language, lists in tables.items()}


def split(text: str) -> list[tuple[int, int, str]]:
    """Each word in lower case and plain letters, with the place that it came from."""
    folded = text.casefold()
    if len(folded) == len(text) and unicodedata.is_normalized("NFKC", text):
        return [(match.start(), match.end(), match[0]) for match in _WORD.finditer(folded)]
    # Folding changes lengths, so it is done a letter at a time, each with its accents.
    starts = [i for i, character in enumerate(text) if not i or not unicodedata.combining(character)]
    letters = [(a, b, unicodedata.normalize("NFKC", text[a:b]).casefold()) for a, b in pairwise([*starts, len(text)])]
    origins = [(start, end) for start, end, folded in letters for _ in folded]
    matches = _WORD.finditer("".join(folded for _, _, folded in letters))
    return [(origins[match.start()][0], origins[match.end() - 1][1], match[0]) for match in matches]


def _compile(entries: Iterable[str]) -> re.Pattern[str]:
    options = [
        r"\S*?" * entry.startswith("*")
        + f"({re.escape(' '.join(word for _, _, word in split(entry.strip('*'))))})"
        + r"\S*" * entry.endswith("*")
        for entry in sorted(entries, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!\S)(?:{'|'.join(options) or '(?!)'})(?!\S)")
