"""MPNet, the default text model, read straight from its checkpoint."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.precision import Compute
from explicitscan.stopping import check

# Positions are numbered from just after the padding token's id.
_FIRST_POSITION = 2


class PostNormLayer(nn.Module):
    """A layer of MPNet or BERT, which differ only in their names for the attention's projections and its norm."""

    def __init__(self, weights: Checkpoint, compute: Compute, projections: Sequence[str], norm: str) -> None:
        super().__init__()
        self.heads, epsilon = weights.config["num_attention_heads"], weights.config["layer_norm_eps"]
        self.qkv = compute.linear(*(weights.linear(f"attention.{name}") for name in projections[:3]))
        names = (f"attention.{projections[3]}", "intermediate.dense", "output.dense")
        self.out, self.expand, self.contract = (compute.linear(weights.linear(name)) for name in names)
        self.attended, self.fed = (
            compute.convert(weights.norm(f"{name}.LayerNorm", epsilon)) for name in (norm, "output")
        )

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        check()
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = self.attended(
            x + self.out(F.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2))
        )
        return self.fed(x + self.contract(F.gelu(self.expand(x))))


class MPNet(nn.Module):
    """Gives the states before the first layer and after each, as transformers' `hidden_states` does."""

    def __init__(self, weights: Checkpoint, compute: Compute) -> None:
        super().__init__()
        names = ("embeddings.word_embeddings", "embeddings.position_embeddings", "encoder.relative_attention_bias")
        self.words, self.positions, self.distances = (compute.convert(weights.embedding(name)) for name in names)
        self.norm = compute.convert(weights.norm("embeddings.LayerNorm", weights.config["layer_norm_eps"]))
        layers, projections = weights.numbered("encoder.layer"), [f"attn.{name}" for name in "qkvo"]
        self.layers = nn.ModuleList(PostNormLayer(layer, compute, projections, "attention") for layer in layers)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        places = torch.arange(ids.shape[1], device=ids.device)
        bias = self.distances(_buckets(places[:, None] - places)).permute(2, 0, 1)
        bias = bias.masked_fill(mask[:, None, None] == 0, -torch.inf)
        states = [self.norm(self.words(ids) + self.positions(places + _FIRST_POSITION))]
        for layer in self.layers:
            states.append(layer(states[-1], bias))
        return states


def _buckets(offsets: Tensor) -> Tensor:
    """Sixteen buckets each way: one for each of the first eight distances, then ever wider up to 128."""
    distance = offsets.abs()
    far = 8 + (torch.log(distance.clamp(min=8) / 8) / math.log(16) * 8).long()
    return 16 * (offsets < 0) + torch.where(distance < 8, distance, far.clamp(max=15))
