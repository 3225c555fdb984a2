"""A transformer layer tuned for inference, which SigLIP, X-CLIP and Whisper share."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.precision import Compute
from explicitscan.stopping import check
from explicitscan.threads import spread

_LONG = 512


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Attention over `(batch, heads, tokens, dim)`."""
    if query.device.type == "cpu" and query.shape[2] >= _LONG:
        # One head at a time keeps long sequences in the cache.
        heads = zip(*(x.split(1, 1) for x in (query, key, value)), strict=True)
        return torch.cat(spread(lambda head: _attend(*head), heads), 1)
    return _attend(query, key, value)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value)
    # torch's fused CPU kernel widens bfloat16 to float32, and takes over twice as long as plain products.
    query, key, value = (x.contiguous() for x in (query * query.shape[-1] ** -0.5, key, value))
    return torch.softmax(query @ key.mT, -1) @ value


def embed_patches(convolution: Any, pixels: Tensor) -> Tensor:
    """A convolution whose patches don't overlap, from `(batch, side, side, 3)` to `(batch, patches, dim)`.

    As one matrix product it is several times faster on a CPU.
    """
    size = convolution.weight.shape[-1]
    count = pixels.shape[1] // size
    grid = pixels[:, : count * size, : count * size].unflatten(2, (count, size)).unflatten(1, (count, size))
    return F.linear(
        grid.permute(0, 1, 3, 5, 2, 4).flatten(3).flatten(1, 2), convolution.weight.flatten(1), convolution.bias
    )


def by_tokens(function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """Apply something that treats each token alone. Free workers share a long sequence, in pieces of a fixed size."""
    if inputs[0].device.type != "cpu" or inputs[0].shape[1] < _LONG:
        return function(*inputs)
    pieces = zip(*(x.split(_LONG // 2, 1) for x in inputs), strict=True)
    return torch.cat(spread(lambda piece: function(*piece), pieces), 1)


class FeedForward(nn.Module):
    """Normalise, expand, GELU, contract, and add to the input."""

    def __init__(
        self, compute: Compute, norm: nn.Module, weights: Checkpoint, gelu: Callable[[Tensor], Tensor] = F.gelu
    ) -> None:
        super().__init__()
        # SigLIP was trained with GELU's tanh form, which is within 0.0005 of the default and six times slower.
        self.gelu = gelu
        self.norm = compute.convert(norm)
        self.expand, self.contract = compute.linear(weights.linear("fc1")), compute.linear(weights.linear("fc2"))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.contract(self.gelu(self.expand(self.norm(x))))


class Block(nn.Module):
    """Self-attention and a feed-forward layer."""

    def __init__(
        self, compute: Compute, norm: nn.Module, attention: Checkpoint, heads: int, feed_forward: nn.Module
    ) -> None:
        super().__init__()
        self.heads = heads
        self.norm = compute.convert(norm)
        self.qkv = compute.linear(*(attention.linear(f"{name}_proj") for name in "qkv"))
        self.out = compute.linear(attention.linear("out_proj"))
        self.feed_forward = feed_forward

    def project(self, x: Tensor) -> Tensor:
        """Queries, keys and values, as `(3, batch, heads, tokens, dim)`."""
        check()
        joined = by_tokens(lambda x: self.qkv(self.norm(x)), x)
        return joined.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, x: Tensor, kept: int | None = None) -> Tensor:
        """The new states of the first `kept` tokens, or of all."""
        query, key, value = self.project(x)
        attended = attend(query[:, :, :kept], key, value).transpose(1, 2).flatten(2)
        return by_tokens(lambda x, attended: self.feed_forward(x + self.out(attended)), x[:, :kept], attended)
