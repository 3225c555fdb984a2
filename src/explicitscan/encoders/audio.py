"""Sound becomes tokens: a mel spectrogram, read as a picture by ResNet-18."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.encoders.base import Encoder
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE
from explicitscan.segmenter import Window

_MELS = 64
_HOP = 160
_BANDS = 2
_RANGE_DB = 60.0
_TOKEN_SECONDS = 0.5
_SHORTEST = 2 * SAMPLE_RATE


@cache
def _mel() -> nn.Module:
    from torchaudio.transforms import MelSpectrogram

    return MelSpectrogram(SAMPLE_RATE, n_fft=512, win_length=400, hop_length=_HOP, f_min=40, f_max=7600, n_mels=_MELS)


class AudioEncoder(Encoder[Any]):
    """Encodes 16 kHz mono samples, as one token for each half second. Loudness plays no part.

    A window gives the tokens of each of its sound tracks in turn, and none if it is silent.
    """

    default_model = "timm/resnet18.a1_in1k"
    from_hub = True
    reads = "sound"

    @property
    def dim(self) -> int:
        return (64 + 128 + 256) * _BANDS

    def build(self) -> nn.Module:
        from safetensors.torch import load_file
        from torchvision.models import resnet18

        def build(folder: Path) -> nn.Module:
            with torch.device("meta"):
                network: Any = resnet18()
            network.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
            del network.layer4, network.fc
            return network.eval().to(self.compute.device, self.compute.dtype, memory_format=torch.channels_last)

        return backbones.read(self.model, build)

    def prepare(self, item: np.ndarray | Window) -> list[Tensor]:
        tracks = item.distinct_sounds if isinstance(item, Window) else [item]
        samples = (torch.as_tensor(track, dtype=torch.float32) for track in tracks if track is not None)
        return [F.pad(track, (0, max(0, _SHORTEST - len(track)))) for track in samples]

    def times(self, item: np.ndarray | Window, prepared: list[Tensor]) -> list[float]:
        return [(i + 0.5) * _TOKEN_SECONDS for track in prepared for i in range(_count(len(track)))]

    def forward(self, prepared: Sequence[list[Tensor]]) -> list[Tensor]:
        tracks = [track for group in prepared for track in group]
        batches = (torch.stack(list(equal)) for _, equal in groupby(tracks, len))
        tokens = (row for batch in batches for row in self._embed(batch))
        nothing = torch.zeros(0, self.dim, device=self.compute.device)
        return [torch.cat([nothing, *islice(tokens, len(group))]) for group in prepared]

    def _embed(self, batch: Tensor) -> Tensor:
        decibels = 10 * torch.log10(_mel()(batch) + 1e-10)
        decibels = (decibels - decibels.amax((1, 2), keepdim=True)).clamp(min=-_RANGE_DB)
        image = (decibels * (4 / _RANGE_DB) + 2)[:, None].expand(-1, 3, -1, -1)
        x = image.to(self.compute.device, self.compute.dtype, memory_format=torch.channels_last)

        net = self.network
        x = net.maxpool(net.relu(net.bn1(net.conv1(x))))
        # Early layers keep the textures that tell sounds apart. The last is tuned to objects in photographs.
        pooled, shape = [], (_BANDS, _count(batch.shape[1]))
        for layer in (net.layer1, net.layer2, net.layer3):
            x = layer(x)
            # The pooling is a pair of products, since Apple's GPUs can't pool into parts of uneven size.
            bands, moments = (_pooling(*n).to(x.device) for n in zip(x.shape[2:], shape, strict=True))
            pooled.append((bands.T @ x.float() @ moments).flatten(1, 2))
        return torch.cat(pooled, 1).mT


def _count(samples: int) -> int:
    return math.ceil(samples / SAMPLE_RATE / _TOKEN_SECONDS - 0.5)


def _pooling(length: int, parts: int) -> Tensor:
    """The `(length, parts)` matrix that takes the mean of each part, as adaptive pooling divides them."""
    edges, places = torch.arange(parts + 1) * length, torch.arange(length)[:, None]
    inside = (places >= edges[:-1] // parts) & (places < -(-edges[1:] // parts))
    return inside / inside.sum(0)
