"""SigLIP's two towers: pictures and captions as points in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.hub.towers import variant_of
from explicitscan.networks.blocks import Block, FeedForward, embed_patches
from explicitscan.networks.precision import Compute

_CAPTION_TOKENS = 64
_EPSILON = 1e-6
# What a configuration means when it leaves these out.
_DEFAULTS = {"image_size": 224, "patch_size": 16, "num_attention_heads": 12}


class PatchEncoder(nn.Module):
    """SigLIP's vision transformer, which SmolVLM2 uses too. Maps `(batch, side, side, 3)` uint8 to patch tokens."""

    def __init__(self, weights: Checkpoint, compute: Compute) -> None:
        super().__init__()
        config = _DEFAULTS | weights.config.get("vision_config", {})
        self.compute, self.side, self.heads = compute, config["image_size"], config["num_attention_heads"]
        self.patches = compute.convert(weights.convolution("embeddings.patch_embedding", config["patch_size"]))
        self.positions: Any = compute.convert(weights.embedding("embeddings.position_embedding"))
        self.layers = nn.Sequential()
        for layer in weights.numbered("encoder.layers"):
            feed_forward = FeedForward(compute, layer.norm("layer_norm2", _EPSILON), layer / "mlp")
            norm = layer.norm("layer_norm1", _EPSILON)
            self.layers.append(Block(compute, norm, layer / "self_attn", self.heads, feed_forward))
        self.layers.append(compute.convert(weights.norm("post_layernorm", _EPSILON)))

    def forward(self, images: Tensor) -> Tensor:
        pixels = (images.to(self.compute.device) / 127.5 - 1).to(self.compute.dtype)
        return self.layers(embed_patches(self.patches, pixels) + self.positions.weight)


class PictureTower(PatchEncoder):
    """Maps `(batch, side, side, 3)` uint8 to unit vectors."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        weights = Checkpoint(folder, "siglip") / "vision_model"
        super().__init__(weights, compute)
        head, exact = weights / "head", Compute(compute.device, torch.float32)
        names = ("probe", "attention.in_proj_weight", "attention.in_proj_bias")
        self.attention: Any = exact.convert(nn.ParameterList(head[name] for name in names))
        self.out = exact.convert(head.linear("attention.out_proj"))
        self.feed_forward = FeedForward(exact, head.norm("layernorm", _EPSILON), head / "mlp")

    def forward(self, images: Tensor) -> Tensor:
        """SigLIP's attention pooling. With a single query, it is far cheaper to project after pooling."""
        patches = super().forward(images).float()
        probe, weight, bias = self.attention
        to_query, to_key, to_value = weight.view(3, self.heads, -1, patches.shape[-1])
        query_bias, _, value_bias = bias.view(3, self.heads, -1)
        query = (to_query @ probe.flatten() + query_bias) * query_bias.shape[1] ** -0.5
        weights = torch.softmax((query[:, None] @ to_key)[:, 0] @ patches.mT, -1)
        pooled = ((weights @ patches).transpose(0, 1) @ to_value.mT).transpose(0, 1) + value_bias
        return F.normalize(self.feed_forward(self.out(pooled.flatten(1))), dim=-1)


@torch.no_grad()
def embed_captions(model: str, captions: Sequence[str], compute: Compute) -> Tensor:
    """Unit vectors for captions. The text tower is large, so it is loaded for this call only."""
    from transformers import AutoTokenizer, SiglipTextModel

    def build(folder: Path) -> tuple[Any, Any]:
        tower = backbones.pretrained(SiglipTextModel, folder, variant=variant_of(folder, "text"))
        return tower, AutoTokenizer.from_pretrained(folder)

    tower, tokenizer = backbones.load(model, build, "text")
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
