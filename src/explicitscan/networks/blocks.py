"""A transformer layer tuned for inference, which SigLIP, X-CLIP and Whisper share."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.precision import Compute

_LONG = 512


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Attention over `(batch, heads, tokens, dim)`."""
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value)
    # torch's fused CPU kernel widens bfloat16 to float32, and takes over twice as long as plain products.
    query, key, value = (x.contiguous() for x in (query * query.shape[-1] ** -0.5, key, value))
    if query.shape[2] < _LONG:
        return torch.softmax(query @ key.mT, -1) @ value
    # One head at a time keeps long sequences in the cache.
    heads = zip(query.flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1), strict=True)
    return torch.stack([torch.softmax(q @ k.T, -1) @ v for q, k, v in heads]).view_as(query)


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
        return self.qkv(self.norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def attended(self, x: Tensor) -> Tensor:
        return x + self.out(attend(*self.project(x)).transpose(1, 2).flatten(2))

    def forward(self, x: Tensor) -> Tensor:
        return self.feed_forward(self.attended(x))
