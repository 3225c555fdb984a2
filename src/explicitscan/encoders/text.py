"""Sentences become tokens."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from explicitscan.encoders.base import Device, Encoder
from explicitscan.hub import backbones

_MAX_PIECES = 128


class _TextModel(nn.Module):
    def __init__(self, model: nn.Module, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer


class TextEncoder(Encoder[str]):
    """Encodes the meaning of a sentence.

    Args:
        tokens: `sentence` gives one token a sentence. `pieces` gives one for each word piece, as the paper needs.
    """

    default_model = "sentence-transformers/all-MiniLM-L6-v2"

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
        return int(config.get("hidden_size") or config["dim"])

    def build(self) -> nn.Module:
        from transformers import AutoModel, AutoTokenizer

        def build(folder: Path) -> nn.Module:
            tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
            tokenizer.enable_truncation(_MAX_PIECES)
            tokenizer.enable_padding(pad_id=backbones.read_config(self.model).get("pad_token_id", 0))
            return _TextModel(self.compute.convert(backbones.pretrained(AutoModel, folder)), tokenizer)

        return backbones.load(self.model, build)

    def prepare(self, item: str) -> str:
        return item

    def forward(self, prepared: Sequence[str]) -> list[Tensor]:
        encodings = self.network.tokenizer.encode_batch(list(prepared))
        ids = torch.tensor([encoding.ids for encoding in encodings], device=self.compute.device)
        mask = torch.tensor([encoding.attention_mask for encoding in encodings], device=self.compute.device)
        states = self.network.model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        pieces = [state[real.bool()] for state, real in zip(states, mask, strict=True)]
        return pieces if self.tokens == "pieces" else [piece.mean(0, keepdim=True) for piece in pieces]
