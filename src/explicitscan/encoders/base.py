"""What the picture, sound and text encoders have in common."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import torch
from torch import Tensor, nn

from explicitscan.hub.backbones import Lazy
from explicitscan.networks.precision import Compute

Item = TypeVar("Item")
Device = str | torch.device | None


class ModelStage:
    """A stage with a pretrained model, which loads on first use.

    Args:
        model: A Hugging Face Hub id or a folder.
        device: Where to run. By default a GPU if there is one.
        precision: `auto` picks the fastest that the hardware does well. Or `int8`, `bfloat16`, `float16`, `float32`.
    """

    default_model: ClassVar[str]
    #: Goes up whenever the same input would give other output. Heads and caches record it.
    version: ClassVar[int] = 1

    def __init__(self, model: str | None = None, *, device: Device = None, precision: str = "auto") -> None:
        self.model = str(model or self.default_model)
        self.precision = precision
        self.compute = Compute.choose(device, precision)
        self._network: Lazy[Any] = Lazy()

    def build(self) -> Any:
        """Load the model."""
        raise NotImplementedError

    @property
    def network(self) -> Any:
        """The loaded model."""
        return self._network.get(self.build)

    def settings(self) -> dict[str, Any]:
        """The arguments, other than the model, that change what the stage gives."""
        return {}

    def config(self) -> dict[str, Any]:
        """The arguments that rebuild this stage."""
        return {"model": self.model, "precision": self.precision, **self.settings()}

    def signature(self) -> dict[str, Any]:
        """Stages with equal signatures give interchangeable output."""
        return {"model": self.model, "version": self.version, **self.settings()}


class Encoder(ModelStage, ABC, Generic[Item]):
    """Turns each item into a few tokens. A subclass gives `dim`, `build`, `prepare` and `forward`."""

    batch_size: ClassVar[int] = 16
    #: Weights from end-to-end training, which replace the pretrained ones.
    weights: dict[str, Tensor] | None = None

    @property
    @abstractmethod
    def dim(self) -> int:
        """The length of a token."""

    @abstractmethod
    def prepare(self, item: Item) -> Any:
        """Do the work that needs no model."""

    @abstractmethod
    def forward(self, prepared: Sequence[Any]) -> list[Tensor]:
        """`(n, dim)` tokens for each prepared item, with gradients if they are on."""

    def encode(self, items: Iterable[Item], memory: dict[str, Any] | None = None) -> list[Tensor]:
        """`(n, dim)` float32 tokens for each item, on the CPU.

        Args:
            items: What to encode, in time order.
            memory: Pass the same dict for successive parts of one source, so that work can be reused.
        """
        prepared = [self.prepare(item) for item in items]
        batches = (prepared[i : i + self.batch_size] for i in range(0, len(prepared), self.batch_size))
        with torch.no_grad():
            return [tokens.float().cpu() for batch in batches for tokens in self.forward(batch)]

    @property
    def network(self) -> Any:
        return self._network.get(self._build_with_weights)

    def _build_with_weights(self) -> nn.Module:
        network = self.build()
        if self.weights is not None:
            network.load_state_dict(self.weights)
        return network

    def with_weights(self, weights: dict[str, Tensor] | None) -> Self:
        """A float32 copy with a model of its own, which can be trained without touching this one."""
        other = copy.copy(self)
        other.precision, other.compute = "float32", Compute(self.compute.device, torch.float32)
        other.weights, other._network = weights, Lazy()
        other.__dict__.pop("_weights_hash", None)
        return other

    def signature(self) -> dict[str, Any]:
        return super().signature() | ({"weights": self._weights_hash} if self.weights else {})

    @cached_property
    def _weights_hash(self) -> str:
        return hash_weights(self.weights or {})


def hash_weights(weights: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(weights.items()):
        digest.update(name.encode() + tensor.detach().cpu().float().numpy().tobytes())
    return digest.hexdigest()[:16]
