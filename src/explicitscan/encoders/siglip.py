"""SigLIP's two towers: pictures and captions as points in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.encoders.blocks import Block, FeedForward
from explicitscan.encoders.precision import Compute
from explicitscan.hub import backbones

_CAPTION_TOKENS = 64


class PictureTower(nn.Module):
    """Maps `(batch, side, side, 3)` uint8 to unit vectors."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        from transformers import SiglipVisionModel

        super().__init__()
        model = backbones.pretrained(SiglipVisionModel, folder)
        self.side: int = model.config.image_size
        self.compute = compute
        self.blocks = siglip_blocks(model.encoder.layers, compute)
        self.embeddings = compute.convert(model.embeddings)
        self.norm = compute.convert(model.post_layernorm)
        self.head: Any = Compute(compute.device, torch.float32).convert(model.head)

    def forward(self, images: Tensor) -> Tensor:
        pixels = (images.to(self.compute.device).permute(0, 3, 1, 2) / 127.5 - 1).to(self.compute.dtype)
        patches = self.norm(self.blocks(self.embeddings(pixels).contiguous()))
        return F.normalize(self._pool(patches.float()), dim=-1)

    def _pool(self, patches: Tensor) -> Tensor:
        """SigLIP's attention pooling. With a single query, it is far cheaper to project after pooling."""
        head, attention = self.head, self.head.attention
        to_query, to_key, to_value = attention.in_proj_weight.view(3, attention.num_heads, attention.head_dim, -1)
        query_bias, _, value_bias = attention.in_proj_bias.view(3, attention.num_heads, -1)
        query = (to_query @ head.probe.flatten() + query_bias) * attention.head_dim**-0.5
        weights = torch.softmax((query[:, None] @ to_key)[:, 0] @ patches.mT, -1)
        pooled = ((weights @ patches).transpose(0, 1) @ to_value.mT).transpose(0, 1) + value_bias
        x = attention.out_proj(pooled.flatten(1))
        return x + head.mlp(head.layernorm(x))


def siglip_blocks(layers: Sequence[Any], compute: Compute) -> nn.Sequential:
    blocks = nn.Sequential()
    for layer in layers:
        feed_forward = FeedForward(compute, layer.layer_norm2, layer.mlp.fc1, layer.mlp.fc2)
        blocks.append(Block(compute, layer.layer_norm1, layer.self_attn, feed_forward))
    return blocks


@torch.no_grad()
def embed_captions(model: str, captions: Sequence[str], compute: Compute) -> Tensor:
    """Unit vectors for captions. The text tower is large, so it is loaded for this call only."""
    from transformers import AutoTokenizer, SiglipTextModel

    tower, tokenizer = backbones.load(
        model, lambda folder: (backbones.pretrained(SiglipTextModel, folder), AutoTokenizer.from_pretrained(folder))
    )
    # SigLIP 2 was trained on lower-case text, padded to a fixed length.
    ids = tokenizer(
        [caption.lower() for caption in captions],
        padding="max_length",
        truncation=True,
        max_length=_CAPTION_TOKENS,
        return_tensors="pt",
    ).input_ids
    with torch.autocast("cpu", enabled=compute.dtype == torch.bfloat16):
        return F.normalize(torch.cat([tower(batch).pooler_output.float() for batch in ids.split(16)]), dim=-1)
