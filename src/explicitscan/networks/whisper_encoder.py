"""Whisper's encoder: whole for speech, and only its first blocks for other sounds."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.blocks import Block, FeedForward
from explicitscan.networks.precision import Compute

EPSILON = 1e-5
# Later blocks forget what a sound is, and keep only what is said.
_SOUND_BLOCKS = 2
# Sound is brought to one level, but a near silence is not turned up into a din.
_PEAK, _MOST_GAIN = 0.5, 10.0


def block_of(layer: Checkpoint, compute: Compute) -> Block:
    feed_forward = FeedForward(compute, layer.norm("final_layer_norm", EPSILON), layer)
    norm, heads = layer.norm("self_attn_layer_norm", EPSILON), layer.config["decoder_attention_heads"]
    return Block(compute, norm, layer / "self_attn", heads, feed_forward)


class WhisperEncoder(nn.Module):
    """Gives the `(batch, frames, dim)` states after each block, for `(batch, samples)` of up to 30 s."""

    def __init__(self, weights: Checkpoint, compute: Compute, depth: int | None = None) -> None:
        from torchaudio.transforms import MelSpectrogram

        super().__init__()
        encoder, mels = weights / "model.encoder", weights.config["num_mel_bins"]
        self.compute = compute
        self.mel = MelSpectrogram(SAMPLE_RATE, 400, hop_length=160, n_mels=mels, norm="slaney", mel_scale="slaney")
        self.conv1, self.conv2 = (compute.convert(encoder.convolution(f"conv{n}", stride=n, padding=1)) for n in (1, 2))
        self.positions: Any = compute.convert(encoder.embedding("embed_positions"))
        self.blocks = nn.ModuleList(block_of(layer, compute) for layer in encoder.numbered("layers")[:depth])

    def forward(self, samples: Tensor) -> list[Tensor]:
        mel = self.mel(samples)[..., :-1].clamp(min=1e-10).log10()
        mel = (mel.clamp(min=mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        x = F.gelu(self.conv2(F.gelu(self.conv1(mel.to(self.compute.device, self.compute.dtype)))))
        states = [x.mT.contiguous() + self.positions.weight[: x.shape[2]]]
        for block in self.blocks:
            states.append(block(states[-1]))
        return states[1:]


class WhisperEars(nn.Module):
    """Maps `(batch, samples)` to `(batch, count, dim)`: the mean and maximum of each early block, in each part."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        super().__init__()
        self.encoder = WhisperEncoder(Checkpoint(folder, "whisper"), compute, _SOUND_BLOCKS)

    @staticmethod
    def dim(config: dict[str, Any]) -> int:
        return config["d_model"] * _SOUND_BLOCKS * 2

    def forward(self, samples: Tensor, count: int) -> Tensor:
        samples = samples * (_PEAK / samples.abs().amax(1, keepdim=True).clamp(min=_PEAK / _MOST_GAIN))
        pieces = [self.encoder(piece) for piece in samples.tensor_split(-(-samples.shape[1] // (30 * SAMPLE_RATE)), 1)]
        states = [torch.cat(block, 1).float() for block in zip(*pieces, strict=True)]
        frames = torch.cat([F.layer_norm(x, x.shape[-1:]) for x in states], -1)
        return torch.stack([torch.cat([x.mean(1), x.amax(1)], 1) for x in frames.tensor_split(count, 1)], 1)
