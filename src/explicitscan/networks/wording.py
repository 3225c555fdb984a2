"""Choosing a caption's words from a language model's predictions.

Small captioners see violence and shy from naming it: "fighting" comes a close second to "dancing". So the sentence is
written once, then again from the place where a word for violence came nearest to being chosen, if it came near enough.
Which word that is, if any, is the captioner's own choice.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

_MAX_TOKENS = 22
_ACTS = (
    *("fight", "fighting", "fights", "riot", "shooting", "firing", "aiming", "explosion", "exploding"),
    *("crash", "crashes", "crashing", "crashed", "collision", "accident"),
)
# After a word that it didn't choose itself, the captioner makes up who or what was hit. It may only say where.
_PLACES = " in", " on", " at", " inside", " near", "."
_PLACE_GAP = 5.0
# Most inventions follow one of these, so the sentence ends there if a full stop is within this log probability.
_ASIDES = ",", " with", " while"
_STOP_GAP = 4.0

# A closing phrase is dropped if the captioner gave any word in it less than this probability. Those are mostly guesses.
_PHRASES = (*_PLACES[:-1], " with", " while", " and", " by", " towards")
_SURE = 0.25

#: Given the tokens so far, the next one's logits.
Predict = Callable[[list[int]], Tensor]
#: How narrowly a word for violence lost, where, and which.
_Miss = tuple[float, int, int]


class Wording:
    """Greedy decoding of one short sentence."""

    def __init__(self, tokenizer: Any, end_token: str) -> None:
        def ids(texts: Any) -> Tensor:
            return torch.tensor([pieces[0] for text in texts if len(pieces := tokenizer.encode(text).ids) == 1])

        self._decode = tokenizer.decode
        self._acts, self._places = ids(f" {word}" for word in _ACTS), ids(_PLACES)
        self._phrases, self._verbs = ids(_PHRASES).tolist(), ids([" is", " are"]).tolist()
        self._asides, (self._stop, self._end) = ids(_ASIDES).tolist(), ids([".", end_token]).tolist()

    def sentence(self, predict: Predict, leeway: float) -> str:
        """`leeway` is how far, in log probability, a word for violence may trail the likeliest and still be used."""
        tokens, chances, misses = self._finish(predict, [])
        gap, position, word = min(misses)
        if gap < leeway and not set(tokens) & set(self._acts.tolist()):
            logits = predict([*tokens[:position], word])
            place = int(self._places[logits[self._places].argmax()])
            # Where no place can follow, the word was something else, as in "riot gear".
            if logits.max() - logits[place] < _PLACE_GAP:
                tokens, rest, _ = self._finish(predict, [*tokens[:position], word, place])
                chances = [*chances[:position], 1.0, 1.0, *rest]
        return self._decode(self._without_guesses(tokens, chances))

    def _without_guesses(self, tokens: list[int], chances: list[float]) -> list[int]:
        """End before the first phrase, after the verb, that is a guess or ran out of room."""
        acts = self._acts.tolist()
        verb = next((i + 2 for i, token in enumerate(tokens) if token in self._verbs), len(tokens))
        first = max((i + 1 for i, token in enumerate(tokens) if token in acts), default=verb)
        starts = [i for i in range(first, len(tokens)) if tokens[i] in self._phrases]
        for start, stop in pairwise([*starts, len(tokens) - 1]):
            unfinished = start == starts[-1] and tokens[-1] not in (self._stop, self._end)
            if unfinished or min(chances[start + 1 : stop], default=1) < _SURE:
                return tokens[:start]
        return tokens

    def _finish(self, predict: Predict, tokens: list[int]) -> tuple[list[int], list[float], list[_Miss]]:
        """Write to the end of the sentence. Also returns each new token's probability, and the miss at its place."""
        chances, misses = [], []
        while len(tokens) < _MAX_TOKENS and tokens[-1:] not in ([self._stop], [self._end]):
            logits = predict(tokens)
            acts = logits[self._acts]
            misses.append((float(logits.max() - acts.logsumexp(0)), len(tokens), int(self._acts[acts.argmax()])))
            best = int(logits.argmax())
            if best in self._asides and logits[best] - logits[self._stop] < _STOP_GAP:
                best = self._stop
            tokens = [*tokens, best]
            chances.append(float(logits.softmax(0)[best]))
        return tokens, chances, misses
