"""ImageNet's ResNet-18 reading a mel spectrogram as a picture, as in the paper."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.precision import Compute

_BANDS = 2
_RANGE_DB = 60.0


class SpectrogramResNet(nn.Module):
    """Maps `(batch, samples)` to `(batch, count, dim)`. Loudness plays no part."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        from torchaudio.transforms import MelSpectrogram
        from torchvision.models import resnet18

        super().__init__()
        with torch.device("meta"):
            network: Any = resnet18()
        network.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
        # Early layers keep the textures that tell sounds apart. The last is tuned to objects in photographs.
        self.conv1, self.bn1, self.maxpool = network.conv1, network.bn1, network.maxpool
        self.layer1, self.layer2, self.layer3 = network.layer1, network.layer2, network.layer3
        self.eval().to(compute.device, compute.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.compute = compute
        # Not a submodule: it has no weights, and stays on the CPU.
        self._mel = MelSpectrogram(SAMPLE_RATE, 512, 400, 160, f_min=40, f_max=7600, n_mels=64).__call__

    @staticmethod
    def dim(config: dict[str, Any]) -> int:
        return (64 + 128 + 256) * _BANDS

    def forward(self, samples: Tensor, count: int) -> Tensor:
        decibels = 10 * torch.log10(self._mel(samples) + 1e-10)
        decibels = (decibels - decibels.amax((1, 2), keepdim=True)).clamp(min=-_RANGE_DB)
        image = (decibels * (4 / _RANGE_DB) + 2)[:, None].expand(-1, 3, -1, -1)
        x = image.to(self.compute.device, self.compute.dtype, memory_format=torch.channels_last)
        x = self.maxpool(self.bn1(self.conv1(x)).relu())
        pooled = []
        for layer in (self.layer1, self.layer2, self.layer3):
            x = layer(x)
            # The pooling is a pair of products, since Apple's GPUs can't pool into parts of uneven size.
            bands, moments = (_pooling(*n).to(x.device) for n in zip(x.shape[2:], (_BANDS, count), strict=True))
            pooled.append((bands.T @ x.float() @ moments).flatten(1, 2))
        return torch.cat(pooled, 1).mT


def _pooling(length: int, parts: int) -> Tensor:
    """The `(length, parts)` matrix that takes the mean of each part, as adaptive pooling divides them."""
    edges, places = torch.arange(parts + 1) * length, torch.arange(length)[:, None]
    inside = (places >= edges[:-1] // parts) & (places < -(-edges[1:] // parts))
    return inside / inside.sum(0)
