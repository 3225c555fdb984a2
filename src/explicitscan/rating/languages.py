"""Telling which language a text is in."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

ENGLISH = "en"
# How many lines each language counts as having been seen in, before any is read. The rest get `_RARE`.
_COMMON = "ar bg ca cs da el fa fi he hi hr hu id ja ko ms no pl ro ru sk sl sr sv ta th tl tr uk ur vi zh"
_EXPECTED = {ENGLISH: 1.0} | dict.fromkeys(("es", "fr", "de", "pt", "it", "nl"), 0.25)
_EXPECTED |= dict.fromkeys(_COMMON.split(), 0.02)
_RARE = 0.0005
_SURE = 0.7
_SURELY_UNCOMMON = 0.95
_ROUNDS = 4
_LONGEST = 400


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The longer codes are mostly dialects, which would take lines from their languages.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier


def _evidence(texts: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The languages, how well each fits each text, and how often each is expected."""
    identifier = _identifier()
    codes = identifier.labels
    fits = np.empty((len(texts), len(codes)), np.float32)
    for row, text in zip(fits, texts, strict=True):
        # The spaces let the first and last words count as whole words.
        ranked = dict(identifier.rank(f" {text[:_LONGEST]} "))
        row[:] = [ranked[code] for code in codes]
    return codes, fits + 1e-30, np.array([_EXPECTED.get(code, _RARE) for code in codes], np.float32)


def chances(text: str) -> dict[str, float]:
    """The probability of each language, for a text that stands alone."""
    codes, fits, expected = _evidence([text])
    return dict(zip(codes, _shares(fits * expected)[0].tolist(), strict=True))


def identify(texts: Sequence[str]) -> list[str | None]:
    """The language of each of one source's lines, or None where it stays in doubt.

    A short line fits many languages, so each is also judged by which languages the other lines are in.
    """
    distinct = list(dict.fromkeys(text for text in texts if any(map(str.isalpha, text))))
    if not distinct:
        return [None] * len(texts)
    codes, fits, expected = _evidence(distinct)
    shares = _shares(fits * expected)
    for _ in range(_ROUNDS):
        # Only sure lines vote, or the slight doubts of thousands would add up to a language.
        votes = shares * (shares > _SURE)
        shares = _shares(fits * (expected + (votes.sum(0) - votes).clip(min=0)))
    # Russian and Ukrainian can be hard to tell apart, when it is still plain that a line is in no usual language.
    uncommon = shares[:, expected < 0.1].sum(1)
    sure = np.where(expected[shares.argmax(1)] < 0.1, uncommon > _SURELY_UNCOMMON, shares.max(1) > _SURE)
    found = {text: codes[best] for text, best, known in zip(distinct, shares.argmax(1), sure, strict=True) if known}
    return [found.get(text) for text in texts]


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(1, keepdims=True)
