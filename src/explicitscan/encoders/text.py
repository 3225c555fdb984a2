"""Sentences become tokens."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from explicitscan.encoders.base import Encoder
from explicitscan.encoders.memory import Memory
from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.bert import Bert
from explicitscan.networks.mpnet import MPNet
from explicitscan.networks.precision import Compute, Device
from explicitscan.rating.languages import identify
from explicitscan.results import Utterance
from explicitscan.segmenter import Window
from explicitscan.speech.dialogue import Dialogue
from explicitscan.speech.transcriber import Transcriber
from explicitscan.speech.transcript import Foreign, passages

#: Reads the passages that aren't English. The bridge was fitted to this commit of it.
MULTILINGUAL_MODEL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
#: A linear map from that model's token for a sentence to the default model's token for the same in English.
BRIDGE = Path(__file__).parents[1] / "data" / "bridge.safetensors"
_MAX_PIECES = 128
# The last layer knows what a sentence is about, and the middle ones who does what to whom.
_DEPTHS = (0.5, 0.75, 1.0)


class Pieces(NamedTuple):
    """A sentence's word pieces, and whether they are the multilingual model's."""

    ids: Tensor
    foreign: bool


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

    A window gives the tokens of what is subtitled or said in it, as the default `Transcriber` hears it. With the
    default model, another language is read by a multilingual one, which loads when it is first needed. Its tokens are
    mapped to those of the English, so a head that was trained on English judges them too.

    Args:
        tokens: `sentence` gives one token a sentence. `pieces` gives one for each word piece, as the paper needs.
    """

    default_model = "sentence-transformers/all-mpnet-base-v2"
    from_hub = True
    concurrent = True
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

    @property
    def multilingual(self) -> bool:
        """Whether it has a model for other languages. The bridge leads only to the default model's own tokens."""
        return self.model == self.default_model and self.tokens == "sentence" and self.weights is None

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
        if self.model == MULTILINGUAL_MODEL:
            return backbones.read(self.model, lambda folder: Bert(folder, self.compute))
        return backbones.load(self.model, lambda folder: _AnyModel(folder, self.compute))

    def download(self) -> None:
        super().download()
        if self.multilingual:
            self._foreign.download()

    def warm_up(self) -> None:
        identify(["Good morning."])
        self.encode(["Good morning.", Foreign("Guten Morgen.")])

    def encode(self, items: Iterable[str | Window], memory: dict[str, Any] | None = None) -> list[Tensor]:
        rest: Any = iter(items)
        first = list(islice(rest, 1))
        if not first or isinstance(first[0], str):
            return super().encode(chain(first, rest), memory)
        dialogue, spans = Dialogue(Transcriber(device=self.compute.device, precision=self.precision)), []
        cues: list[Utterance] = []
        for window in chain(first, rest):
            dialogue.listen(window)
            spans.append((window.start, window.end))
            cues += window.cues
        dialogue.read(cues)
        dialogue.finish()
        groups = [[x for said in dialogue.said_in(*span) for x in passages(said, self.multilingual)] for span in spans]
        tokens = iter(super().encode(chain(*groups), memory))
        return [torch.cat([torch.zeros(0, self.dim), *islice(tokens, len(group))]) for group in groups]

    def prepare(self, item: str) -> Pieces:
        foreign = isinstance(item, Foreign) and self.multilingual
        tokenizer = self._foreign._tokenizer if foreign else self._tokenizer
        return Pieces(torch.tensor(tokenizer.encode(item.encode("utf-8", "replace").decode()).ids), foreign)

    def run(self, prepared: Sequence[Pieces], memory: Memory) -> list[Tensor]:
        # Sentences of about one length go together, so that little of a batch is padding.
        order = sorted(range(len(prepared)), key=lambda index: (prepared[index].foreign, len(prepared[index].ids)))
        tokens = dict(zip(order, super().run([prepared[index] for index in order], memory), strict=True))
        return [tokens[index] for index in range(len(prepared))]

    def forward(self, prepared: Sequence[Pieces]) -> list[Tensor]:
        tokens: list[Tensor] = []
        for foreign, group in groupby(prepared, lambda pieces: pieces.foreign):
            ids = [pieces.ids for pieces in group]
            tokens += map(self._bridge, self._foreign._tokens(ids)) if foreign else self._tokens(ids)
        return tokens

    def _tokens(self, sentences: list[Tensor]) -> list[Tensor]:
        ids = pad_sequence(sentences, batch_first=True)
        mask = pad_sequence([torch.ones_like(pieces) for pieces in sentences], batch_first=True)
        layers = self.network(ids.to(self.compute.device), mask.to(self.compute.device))
        if self.tokens == "pieces":
            return [states[: len(pieces)] for states, pieces in zip(layers[-1], sentences, strict=True)]
        joined = torch.cat([layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS], -1).float()
        return [states[: len(pieces)].mean(0, keepdim=True) for states, pieces in zip(joined, sentences, strict=True)]

    @cached_property
    def _foreign(self) -> "TextEncoder":
        # It is small, and in int8 it loses one threat in twelve.
        precision = "float32" if self.compute.int8 else self.precision
        return TextEncoder(MULTILINGUAL_MODEL, device=self.compute.device, precision=precision)

    def _bridge(self, token: Tensor) -> Tensor:
        down, up, bias = _bridge()
        return torch.addmm(bias, token.cpu() @ down, up).to(token.device)


@cache
def _bridge() -> tuple[Tensor, Tensor, Tensor]:
    weights = load_file(BRIDGE)
    return weights["down"].float(), weights["up"].float(), weights["bias"].float()
