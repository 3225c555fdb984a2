"""Naming what is done, from the action tokens that scoring has already made."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch.nn.functional as F
from safetensors import safe_open

from explicitscan.encoders import Encoder
from explicitscan.features.encoded import Encoded
from explicitscan.probes.captions import Captions

#: Made by `recipes.action_words`, so that a scan needs no text tower.
SHIPPED = Path(__file__).parents[1] / "data" / "action-words.safetensors"
STREAM = "action"


def space_of(encoder: Encoder[Any]) -> list[str | None]:
    """What decides whether captions' embeddings can be compared with an encoder's."""
    return [encoder.signature()["model"], encoder.revision]


class ActionNamer:
    """Notes which of the stored words fit each window. With another action model, none does."""

    def __init__(self, streams: Mapping[str, Encoder[Any]]) -> None:
        self._encoder = streams.get(STREAM)
        with safe_open(SHIPPED, "pt") as file:
            self._space, self._words = (json.loads(file.metadata()[key]) for key in ("space", "words"))
            state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        count, width = state["embeddings"].shape
        self._captions = Captions(width, len(self._words), count)
        self._captions.load_state_dict(state)
        self._noted: list[tuple[float, str, str]] = []

    def watch(self, windows: Iterable[Encoded]) -> None:
        for window in windows:
            if self._encoder and (action := window.picture.get(STREAM)) and space_of(self._encoder) == self._space:
                embedding = action.tokens[:, slice(*self._encoder.parts["embedding"])].float().cpu().mean(0)
                chances = self._captions(F.normalize(embedding, dim=0)).sigmoid().tolist()
                fitting = (x for x, chance in zip(self._words, chances, strict=True) if chance >= x["threshold"])
                self._noted += ((window.start, x["category"], x["word"]) for x in fitting)

    def forget(self) -> None:
        self._noted.clear()

    def between(self, start: float, end: float) -> dict[str, list[str]]:
        """Each category's words that fit any window in a range."""
        words: dict[str, list[str]] = {}
        for category, word in dict.fromkeys(x[1:] for x in self._noted if start <= x[0] < end):
            words.setdefault(category, []).append(word)
        return words
