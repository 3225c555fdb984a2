"""Choosing a caption's words from a language model's predictions.

A small captioner names the subject well, and then finishes its sentence from habit: "in a suit and tie", "in front of
a building". Its own probabilities show where the habit starts, so the caption ends there. No word for a thing or an
act is ever favoured.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MAX_TOKENS = 16
# After the subject, a word that carries meaning needs this probability.
_SURE = 0.3
# The words so far can stand alone if a full stop or a place follows with this probability.
_WHOLE = 0.02

_PLACES = "in on at inside"
# These carry no meaning, and share their probability with their like.
_GRAMMAR = f"{_PLACES} a an the of with"
# Said of nearly anything in a still, whatever it is doing, so they count for nothing.
_PADDING = "standing sitting parked is are being"
# These say nothing, or lead to a guess. The next likeliest word is taken.
_EMPTY = "front middle floor ground progress"
# Often wrong and never needed, so these are passed over too, unless they are likelier than not.
_DETAILS = "black white grey gray red green blue yellow brown orange pink purple three four five six and room"

#: Given the tokens so far, the next one's logits.
Predict = Callable[[list[int]], Tensor]


class Wording:
    """Greedy decoding of one short phrase, which stops at the first guess."""

    def __init__(self, tokenizer: Any, end_token: str) -> None:
        def ids(words: str) -> list[int]:
            return [pieces[0] for word in words.split() if len(pieces := tokenizer.encode(f" {word}").ids) == 1]

        self._decode = tokenizer.decode
        self._places, self._grammar, self._padding = ids(_PLACES), ids(_GRAMMAR), ids(_PADDING)
        self._empty, self._details = ids(_EMPTY), ids(_DETAILS)
        self._stops = [tokenizer.token_to_id(token) for token in (".", end_token)]
        self._unfinished = self._grammar + ids("and or")
        self._comma = tokenizer.token_to_id(",")

    def phrase(self, predict: Predict) -> str:
        """The subject, and as much more as the captioner is sure of."""
        tokens: list[int] = []
        kept = 0
        while len(tokens) < _MAX_TOKENS:
            chances = predict(tokens).softmax(0)
            token = self._likeliest(chances)
            ended = token in self._stops or (kept > 0 and token == self._comma)
            whole = ended or chances[self._stops + self._places].sum() > _WHOLE
            if whole and tokens and tokens[-1] not in self._unfinished:
                kept = len(tokens)
            if kept and not ended and not self._holds(token, chances):
                # It may not know what they are doing, and still know where they are.
                ended = kept < len(tokens) or any(said in self._places for said in tokens)
                token = self._places[int(chances[self._places].argmax())]
            if ended:
                break
            tokens = [*tokens, token]
        return self._decode(tokens[:kept]).strip()

    def _likeliest(self, chances: Tensor) -> int:
        passed_over = self._empty + [token for token in self._details if chances[token] < 0.5]
        return int(chances.index_fill(0, torch.tensor(passed_over), 0).argmax())

    def _holds(self, token: int, chances: Tensor) -> bool:
        if token in self._padding:
            return False
        return token in self._grammar or bool(chances[token] >= _SURE * (1 - chances[self._padding].sum()))
