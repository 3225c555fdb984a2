"""What every encoder has in common."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import torch
from torch import Tensor, nn

from explicitscan.encoders.memory import Memory
from explicitscan.hub.backbones import Lazy
from explicitscan.networks.precision import Compute
from explicitscan.stage import ModelStage
from explicitscan.threads import spread, working

Item = TypeVar("Item")
T = TypeVar("T")
U = TypeVar("U")
Reads = Literal["picture", "sound", "speech"]
#: Names for ranges of a token's columns, each as the start and stop of a slice.
Parts = Mapping[str, Sequence[int | None]]


class Encoder(ModelStage, ABC, Generic[Item]):
    """Turns each item into a few tokens. A subclass gives `dim`, `build`, `prepare` and `forward`."""

    #: What an item is: a `Window` for `picture`, one track's 16 kHz samples for `sound`, a sentence for `speech`.
    reads: ClassVar[Reads] = "picture"
    batch_size: ClassVar[int] = 16
    #: Whether several threads may encode one source's windows at once. If not, they come one at a time, in order.
    concurrent: ClassVar[bool] = False
    #: Weights from end-to-end training, which replace the pretrained ones.
    weights: dict[str, Tensor] | None = None

    @property
    @abstractmethod
    def dim(self) -> int:
        """The length of a token."""

    @property
    def parts(self) -> Parts:
        """The named parts of a token, if it holds several things."""
        return {}

    @abstractmethod
    def prepare(self, item: Item) -> Any:
        """Do the work that needs no model."""

    @abstractmethod
    def forward(self, prepared: Sequence[Any]) -> list[Tensor]:
        """`(n, dim)` tokens for each prepared item, with gradients if they are on."""

    def times(self, item: Item, prepared: Any) -> Sequence[float] | None:
        """Each token's time, in seconds from the item's start. None spreads them evenly."""
        return None

    def run(self, prepared: Sequence[Any], memory: Memory) -> list[Tensor]:
        """`forward`, in batches. `memory` lasts through one source, for an encoder that can reuse work."""
        batches = (prepared[i : i + self.batch_size] for i in range(0, len(prepared), self.batch_size))
        return [tokens.float().cpu() for batch in self._each(self.forward, batches) for tokens in batch]

    def _each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return spread(function, items) if self.concurrent else list(map(function, items))

    @torch.no_grad()
    def encode(self, items: Iterable[Item], memory: dict[str, Any] | None = None) -> list[Tensor]:
        """`(n, dim)` float32 tokens for each item, on the CPU. Every built-in encoder takes a segmenter's windows.

        Args:
            items: What to encode, in time order.
            memory: Pass the same dict for successive parts of one source, so that work can be reused.
        """
        with working() if self.concurrent else nullcontext():
            return self.run(self._each(self.prepare, items), Memory(memory))

    def _load(self) -> nn.Module:
        network = super()._load()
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
