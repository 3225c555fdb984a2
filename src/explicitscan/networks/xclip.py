"""X-CLIP's video tower: a few frames that attend to each other, trained on Kinetics' actions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.blocks import Block, FeedForward, embed_patches
from explicitscan.networks.precision import Compute

_EPSILON = 1e-5
_MEAN, _SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]) * 255
#: The layer after which states are kept too. Later ones are tuned to Kinetics' own labels.
MIDDLE = 8


def _quick_gelu(x: Tensor) -> Tensor:
    # In place, since fresh memory of this size costs more than the arithmetic.
    return F.silu(x.mul_(1.702), inplace=True).div_(1.702)


def _block(layer: Checkpoint, compute: Compute, heads: int) -> Block:
    feed_forward = FeedForward(compute, layer.norm("layer_norm2", _EPSILON), layer / "mlp", _quick_gelu)
    return Block(compute, layer.norm("layer_norm1", _EPSILON), layer / "self_attn", heads, feed_forward)


class _CrossFrameLayer(nn.Module):
    """Each frame gets one more token: a message that has attended to the other frames' messages."""

    def __init__(self, layer: Checkpoint, compute: Compute, heads: int) -> None:
        super().__init__()
        self.block = _block(layer, compute, heads)
        self.write = compute.linear(layer.linear("message_fc"))
        self.exchange = Block(compute, layer.norm("message_ln", _EPSILON), layer / "message_attn", heads, nn.Identity())

    def forward(self, x: Tensor, frames: int, kept: int) -> Tensor:
        messages = self.exchange(self.write(x[:, 0]).unflatten(0, (-1, frames))).flatten(0, 1)
        return self.block(torch.cat([x, messages[:, None]], 1), kept)


class VideoTower(nn.Module):
    """Maps `(batch, frames, side, side, 3)` uint8 to each frame's embedding, and its middle layer's summary.

    The mean of the embeddings over the frames is the video's, in the space of X-CLIP's captions. A clip may have half
    as many frames as `frames`.
    """

    def __init__(self, folder: Path, compute: Compute) -> None:
        super().__init__()
        weights = Checkpoint(folder, "xclip")
        vision, config = weights / "vision_model", weights.config["vision_config"]
        self.compute, self.side, self.frames = compute, config["image_size"], config["num_frames"]
        self.patches = compute.convert(vision.convolution("embeddings.patch_embedding", config["patch_size"]))
        tables = (vision["embeddings.class_embedding"], vision["embeddings.position_embedding.weight"])
        self.tables: Any = compute.convert(nn.ParameterList([*tables, weights["mit.position_embedding"]]))
        self.first, self.last = (compute.convert(vision.norm(f"{x}_layernorm", _EPSILON)) for x in ("pre", "post"))
        self.layers = nn.ModuleList(
            _CrossFrameLayer(layer, compute, config["num_attention_heads"])
            for layer in vision.numbered("encoder.layers")
        )
        self.project = compute.linear(weights.linear("visual_projection"))
        heads = config["mit_num_attention_heads"]
        self.integrate = nn.Sequential(*(_block(x, compute, heads) for x in weights.numbered("mit.encoder.layers")))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        pixels = (clips.flatten(0, 1) - _MEAN) / _SPREAD
        patches = embed_patches(self.patches, pixels.to(self.compute.device, self.compute.dtype))
        summary, places, moments = self.tables
        x = middle = self.first(torch.cat([summary.expand(len(patches), 1, -1), patches], 1) + places)
        for depth, layer in enumerate(self.layers, 1):
            # Only each frame's summary is read from the last layer.
            x = layer(x, clips.shape[1], x.shape[1] if depth < len(self.layers) else 1)
            middle = x if depth == MIDDLE else middle
        each = self.project(self.last(x[:, 0])).unflatten(0, clips.shape[:2])
        middle = F.layer_norm(middle.float(), middle.shape[-1:])
        summaries = torch.cat([middle[:, 0], middle[:, 1:].mean(1)], 1).unflatten(0, clips.shape[:2])
        return (self.integrate(each + moments[:, :: self.frames // clips.shape[1]]) + each).float(), summaries


@torch.no_grad()
def embed_captions(model: str, captions: Sequence[str], compute: Compute) -> Tensor:
    """Unit vectors for captions, before X-CLIP adapts them to any one video."""
    from transformers import AutoTokenizer, XCLIPModel

    whole, tokenizer = backbones.load(
        model, lambda folder: (backbones.pretrained(XCLIPModel, folder), AutoTokenizer.from_pretrained(folder))
    )
    inputs = tokenizer(list(captions), padding=True, return_tensors="pt")
    return F.normalize(whole.get_text_features(**inputs).pooler_output, dim=-1)
