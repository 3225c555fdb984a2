"""Sound becomes tokens: a mel spectrogram, read as a picture by ResNet-18."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.encoders.base import Encoder
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE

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


class AudioEncoder(Encoder[np.ndarray]):
    """Encodes 16 kHz mono samples, as one token for each half second. Loudness plays no part."""

    default_model = "timm/resnet18.a1_in1k"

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

    def prepare(self, item: np.ndarray) -> Tensor:
        samples = torch.as_tensor(item, dtype=torch.float32)
        return F.pad(samples, (0, max(0, _SHORTEST - len(samples))))

    def forward(self, prepared: Sequence[Tensor]) -> list[Tensor]:
        if len({len(samples) for samples in prepared}) > 1:
            return [tokens for samples in prepared for tokens in self.forward([samples])]
        batch = torch.stack(list(prepared))
        decibels = 10 * torch.log10(_mel()(batch) + 1e-10)
        decibels = (decibels - decibels.amax((1, 2), keepdim=True)).clamp(min=-_RANGE_DB)
        image = (decibels * (4 / _RANGE_DB) + 2)[:, None].expand(-1, 3, -1, -1)
        x = image.to(self.compute.device, self.compute.dtype, memory_format=torch.channels_last)

        net = self.network
        x = net.maxpool(net.relu(net.bn1(net.conv1(x))))
        count = math.ceil(batch.shape[1] / SAMPLE_RATE / _TOKEN_SECONDS - 0.5)
        # Early layers keep the textures that tell sounds apart. The last is tuned to objects in photographs.
        pooled = []
        for layer in (net.layer1, net.layer2, net.layer3):
            x = layer(x)
            pooled.append(F.adaptive_avg_pool2d(x.float(), (_BANDS, count)).flatten(1, 2))
        return list(torch.cat(pooled, 1).mT)
