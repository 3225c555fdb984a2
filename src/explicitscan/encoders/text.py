"""Sentences become tokens."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from explicitscan.encoders.base import Encoder
from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.mpnet import MPNet
from explicitscan.networks.precision import Compute, Device
from explicitscan.segmenter import Window
from explicitscan.speech.dialogue import Dialogue
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.transcript import passages

_MAX_PIECES = 128
# The last layer knows what a sentence is about, and the middle ones who does what to whom.
_DEPTHS = (0.5, 0.75, 1.0)


class _AnyModel(nn.Module):
    """Whatever transformers can load, with `MPNet`'s interface."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model = compute.convert(backbones.pretrained(AutoModel, folder))

    def forward(self, ids: Tensor, mask: Tensor) -> Sequence[Tensor]:
        return self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states


class TextEncoder(Encoder[str]):
    """Encodes the meaning of a sentence.

    A window gives the tokens of what is subtitled or said in it, as the default `Transcriber` hears it.

    Args:
        tokens: `sentence` gives one token a sentence. `pieces` gives one for each word piece, as the paper needs.
    """

    default_model = "sentence-transformers/all-mpnet-base-v2"
    from_hub = True
    reads = "speech"

    def __init__(
        self,
        model: str | None = None,
        *,
        tokens: Literal["sentence", "pieces"] = "sentence",
        device: Device = None,
        precision: str = "auto",
    ) -> None:
        super().__init__(model, device=device, precision=precision)
        self.tokens = tokens

    def settings(self) -> dict[str, Any]:
        return {"tokens": self.tokens}

    @cached_property
    def dim(self) -> int:
        config = backbones.read_config(self.model)
        return int(config.get("hidden_size") or config["dim"]) * (1 if self.tokens == "pieces" else len(_DEPTHS))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = backbones.read(self.model, lambda folder: Tokenizer.from_file(str(folder / "tokenizer.json")))
        tokenizer.enable_truncation(_MAX_PIECES)
        tokenizer.no_padding()
        return tokenizer

    def build(self) -> nn.Module:
        if backbones.read_config(self.model).get("model_type") == "mpnet":
            return backbones.read(self.model, lambda folder: MPNet(Checkpoint(folder, "mpnet"), self.compute))
        return backbones.load(self.model, lambda folder: _AnyModel(folder, self.compute))

    def encode(self, items: Iterable[str | Window], memory: dict[str, Any] | None = None) -> list[Tensor]:
        rest: Any = iter(items)
        first = list(islice(rest, 1))
        if not first or isinstance(first[0], str):
            return super().encode(chain(first, rest), memory)
        dialogue, spans = Dialogue(Transcriber(device=self.compute.device, precision=self.precision)), []
        for window in chain(first, rest):
            dialogue.listen(window)
            spans.append((window.start, window.end))
        dialogue.finish()
        groups = [[piece for said in dialogue.said_in(*span) for piece in passages(said)] for span in spans]
        tokens = iter(super().encode(chain(*groups), memory))
        return [torch.cat([torch.zeros(0, self.dim), *islice(tokens, len(group))]) for group in groups]

    def prepare(self, item: str) -> Tensor:
        return torch.tensor(self._tokenizer.encode(item.encode("utf-8", "replace").decode()).ids)

    def forward(self, prepared: Sequence[Tensor]) -> list[Tensor]:
        ids = pad_sequence(list(prepared), batch_first=True)
        mask = pad_sequence([torch.ones_like(pieces) for pieces in prepared], batch_first=True)
        layers = self.network(ids.to(self.compute.device), mask.to(self.compute.device))
        if self.tokens == "pieces":
            return [states[: len(pieces)] for states, pieces in zip(layers[-1], prepared, strict=True)]
        joined = torch.cat([layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS], -1).float()
        return [states[: len(pieces)].mean(0, keepdim=True) for states, pieces in zip(joined, prepared, strict=True)]
