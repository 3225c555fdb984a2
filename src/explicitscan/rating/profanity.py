"""Swearing, found with an editable word list for each language."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from explicitscan.categories import SEVERITIES, Severity
from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath
from explicitscan.rating.languages import ENGLISH, chances
from explicitscan.rating.word_list import Match, WordList, by_language, split
from explicitscan.results import Utterance

# A time, or an index into a text.
_Place = TypeVar("_Place", float, int)
# Where a text's language isn't known, a list applies if its language is at least this probable.
_PLAUSIBLE = 0.08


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
    """Word lists in tiers. Only whole words and phrases match, so nothing is found inside an innocent word.

    Args:
        words: Lists named `mild`, `moderate` and `strong`, and `allowed` for innocent phrases that hold a listed word.
            A `*` at either end of a word stands for any letters. They are English, and another language has the same
            lists under its code: `{"es": {"strong": [...]}}`. With no other language, they apply to every text.
            By default, the lists that ship.

    Attributes:
        words: Every list, with another language's named like `es.strong`.
        languages: The codes of the languages whose swearing is checked.
    """

    def __init__(self, words: Mapping[str, Sequence[str] | Mapping[str, Sequence[str]]] | None = None) -> None:
        self._lists = by_language(_shipped_words() if words is None else words)
        self.languages = frozenset(self._lists)
        self.words = {
            f"{language}.{name}".removeprefix(f"{ENGLISH}."): entries
            for language, found in self._lists.items()
            for name, entries in found.lists.items()
        }
        # The strongest English words are borrowed everywhere. The milder ones aren't: `hell` is German for bright.
        english = self._lists[ENGLISH].lists
        borrowed = {name: english[name] for name in ("strong", "allowed")}
        self._unlisted = WordList(borrowed) if len(self._lists) > 1 else self._lists[ENGLISH]
        for language in self.languages - {ENGLISH}:
            own = self._lists[language].lists
            self._lists[language] = WordList({name: own[name] + borrowed.get(name, []) for name in own})

    @property
    def custom_words(self) -> dict[str, list[str]] | None:
        """`words`, or None if they are the shipped list, which reports and saved pipelines don't repeat."""
        return None if self.words == shipped().words else self.words

    @classmethod
    def load(cls, path: StrPath) -> "Profanity":
        """Read a TOML file with the same lists."""
        try:
            return cls(tomllib.loads(Path(path).read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise ExplicitScanError(f"Can't read the word list {path}: {error}") from error

    def list_for(self, language: str) -> WordList:
        """What counts as swearing in one language."""
        return self._lists.get(language, self._unlisted)

    def find(self, utterance: Utterance) -> list[Swear]:
        """Each swear word, with its own times if it was heard, or else with the whole utterance's."""
        start, end, language = utterance.start, utterance.end, utterance.language
        timed = [(word.start, word.end, word.text) for word in utterance.words]
        found = self._search(timed or [(start, end, utterance.text)], language)
        # A translation drops swearing and invents it, so it counts only where the original can't be checked.
        if utterance.translation and not found and language not in self.languages:
            return self._search([(start, end, utterance.translation)], ENGLISH)
        return found

    def locate(self, text: str, language: str | None = None) -> list[Mention]:
        """Each swear word in a text, in order, with its place among the text's own characters.

        Args:
            language: The text's. Without it, the lists of all the languages that it could well be in apply.
        """
        return [Mention(*found) for found in self._match(split(text), language)]

    def _search(self, pieces: Sequence[tuple[float, float, str]], language: str | None) -> list[Swear]:
        words = [(start, end, word) for start, end, text in pieces for _, _, word in split(text)]
        return [Swear(*found) for found in self._match(words, language)]

    def _match(
        self, words: Sequence[tuple[_Place, _Place, str]], language: str | None
    ) -> list[tuple[_Place, _Place, str, Severity, str]]:
        plain = [word for _, _, word in words]
        matches = self.list_for(language).match(plain) if language else self._match_any(plain)
        return [
            (words[a][0], words[b - 1][1], " ".join(plain[a:b]), tier, stem) for a, b, tier, stem in sorted(matches)
        ]

    def _match_any(self, words: Sequence[str]) -> list[Match]:
        found = {language: listed.match(words) for language, listed in self._lists.items()}
        everywhere = self._unlisted.match(words)
        if all(matches == everywhere for matches in found.values()):
            return everywhere
        likely = chances(" ".join(words))
        plausible = [found[language] for language in found if likely.get(language, 0) >= _PLAUSIBLE] or [everywhere]
        kept: list[Match] = []
        taken: set[int] = set()
        for match in sorted(chain(*plausible), key=lambda x: (-SEVERITIES.index(x.tier), x.first - x.stop)):
            if taken.isdisjoint(span := range(match.first, match.stop)):
                kept.append(match)
                taken.update(span)
        return kept


@cache
def shipped() -> Profanity:
    """The default lists."""
    return Profanity()


@cache
def _shipped_words() -> dict[str, Any]:
    return tomllib.loads(files("explicitscan").joinpath("data/profanity.toml").read_text("utf-8"))
