"""Swearing, found with an editable word list."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeVar

from explicitscan.categories import SEVERITIES, Severity
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.files import StrPath
from explicitscan.results import Utterance

_LISTS = (*SEVERITIES, "allowed")
_WORD = re.compile(r"[^\W_](?:[^\W_]|[*#@$]+(?=[^\W_])|\*+)*")
# A time, or an index into a text.
_Place = TypeVar("_Place", float, int)


@dataclass(frozen=True)
class Swear:
    """One swear word, and when it was said. `stem` is the same for its other forms."""

    start: float
    end: float
    word: str
    tier: Severity
    stem: str


@dataclass(frozen=True)
class Mention:
    """One swear word in a text, where it is `text[start:end]`."""

    start: int
    end: int
    word: str
    tier: Severity
    stem: str


class Profanity:
    """A word list in tiers. Only whole words and phrases match, so nothing is found inside an innocent word.

    Args:
        words: Lists named `mild`, `moderate` and `strong`, and `allowed` for innocent phrases that hold a listed word.
            A `*` at either end of a word stands for any letters. By default, the list that ships.
    """

    def __init__(self, words: Mapping[str, Sequence[str]] | None = None) -> None:
        if words is None:
            words = _shipped_words()
        for name, entries in words.items():
            if name not in _LISTS:
                raise unknown("profanity tier", name, _LISTS)
            if not isinstance(entries, list | tuple) or not all(
                isinstance(e, str) and _WORD.search(e) for e in entries
            ):
                raise ExplicitScanError(f"The profanity tier {name!r} must be a list of words.")
        self.words = {name: list(words.get(name, ())) for name in _LISTS}
        self._patterns = {name: _compile(entries) for name, entries in self.words.items()}

    @property
    def custom_words(self) -> dict[str, list[str]] | None:
        """`words`, or None if they are the shipped list, which reports and saved pipelines don't repeat."""
        return None if self.words == _shipped_words() else self.words

    @classmethod
    def load(cls, path: StrPath) -> "Profanity":
        """Read a TOML file with the same lists."""
        try:
            return cls(tomllib.loads(Path(path).read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise ExplicitScanError(f"Can't read the word list {path}: {error}") from error

    def find(self, utterance: Utterance) -> list[Swear]:
        """Each swear word, with its own times if it was heard, or else with the whole utterance's."""
        whole = [(utterance.start, utterance.end, utterance.english)]
        timed = [(word.start, word.end, word.text) for word in utterance.words]
        if not utterance.translation:
            return self._search(timed or whole)
        # The original is in another language, where only the strongest English words keep their meaning.
        return self._search(whole) or [swear for swear in self._search(timed) if swear.tier == "strong"]

    def locate(self, text: str) -> list[Mention]:
        """Each swear word in a text, in order, with its place among the text's own characters."""
        return [Mention(*found) for found in self._match(_split(text))]

    def _search(self, pieces: Sequence[tuple[float, float, str]]) -> list[Swear]:
        words = [(start, end, word) for start, end, text in pieces for _, _, word in _split(text)]
        return [Swear(*found) for found in self._match(words)]

    def _match(self, words: Sequence[tuple[_Place, _Place, str]]) -> list[tuple[_Place, _Place, str, Severity, str]]:
        text = " ".join(self._unmask(word) for _, _, word in words)
        offsets = accumulate((len(word) + 1 for word in text.split()), initial=0)
        index_at = {offset: index for index, offset in enumerate(offsets)}
        taken: set[int] = set()
        found: list[tuple[_Place, _Place, str, Severity, str]] = []
        for name in ("allowed", *SEVERITIES[::-1]):
            for match in self._patterns[name].finditer(text):
                span = range(index_at[match.start()], index_at[match.end() + 1])
                if name in SEVERITIES and taken.isdisjoint(span):
                    said = " ".join(words[i][2] for i in span)
                    stem = match[int(match.lastindex or 0)][:4]
                    found.append((words[span[0]][0], words[span[-1]][1], said, name, stem))
                taken.update(span)
        return sorted(found, key=lambda swear: swear[0])

    def _unmask(self, word: str) -> str:
        """Subtitles and Whisper write `f***ing`. It stands for the worst listed word that fits."""
        if word.isalnum():
            return word
        # One star at the end closes *emphasis*.
        if word[:-1].isalnum():
            return word[:-1]
        mask = re.sub(r"[*#@$]", ".", word)
        for tier in SEVERITIES[::-1]:
            for entry in self.words[tier]:
                stem = entry.strip("*")
                for form in (
                    stem,
                    *(stem + ending for ending in ("ing", "in", "ed", "er", "s") if entry.endswith("*")),
                ):
                    if form.isalnum() and len(word) < 40 and re.fullmatch(mask, form):
                        return form
        return word


def _split(text: str) -> list[tuple[int, int, str]]:
    """Each word in lower case and plain letters, with the place that it came from."""
    # Folding changes lengths, so it is done a letter at a time, each with its accents.
    starts = [i for i, character in enumerate(text) if not i or not unicodedata.combining(character)]
    letters = [(a, b, unicodedata.normalize("NFKC", text[a:b]).casefold()) for a, b in pairwise([*starts, len(text)])]
    origins = [(start, end) for start, end, folded in letters for _ in folded]
    matches = _WORD.finditer("".join(folded for _, _, folded in letters))
    return [(origins[match.start()][0], origins[match.end() - 1][1], match[0]) for match in matches]


@cache
def _shipped_words() -> dict[str, list[str]]:
    return tomllib.loads(files("explicitscan").joinpath("data/profanity.toml").read_text("utf-8"))


def _compile(entries: Iterable[str]) -> re.Pattern[str]:
    options = [
        r"\S*?" * entry.startswith("*")
        + f"({re.escape(' '.join(word for _, _, word in _split(entry.strip('*'))))})"
        + r"\S*" * entry.endswith("*")
        for entry in sorted(entries, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!\S)(?:{'|'.join(options) or '(?!)'})(?!\S)")
