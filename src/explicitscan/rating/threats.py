"""How bad a threat is, by what it threatens."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from explicitscan.categories import SEVERITIES, Severity
from explicitscan.rating.languages import ENGLISH
from explicitscan.rating.word_list import WordList, by_language, split
from explicitscan.results import Utterance


def severity_of_threats(utterances: Iterable[Utterance], least: Severity) -> Severity:
    """`moderate` for death, a deadly weapon or a lasting injury, and `strong` for rape, torture or mutilation."""
    lists, tiers = _lists(), [least]
    for said in utterances:
        readings = [(said.text, words) for language, words in lists.items() if said.language in (language, None)]
        readings += [(said.translation, lists[ENGLISH])] if said.translation else []
        tiers += (x.tier for text, words in readings for x in words.match([word for _, _, word in split(text)]))
    return max(tiers, key=SEVERITIES.index)


@cache
def _lists() -> dict[str, WordList]:
    return by_language(tomllib.loads(files("explicitscan").joinpath("data/threat_words.toml").read_text("utf-8")))
