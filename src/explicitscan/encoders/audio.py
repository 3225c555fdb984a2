"""Sound becomes tokens."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.encoders.base import Encoder
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE
from explicitscan.networks.resnet import SpectrogramResNet
from explicitscan.networks.whisper_encoder import WhisperEars
from explicitscan.segmenter import Window

_TOKEN_SECONDS = 0.5
_SHORTEST = 2 * SAMPLE_RATE


class AudioEncoder(Encoder[Any]):
    """Encodes 16 kHz mono samples, as one token for each half second.

    `model` is a Whisper, whose first two blocks are used, or a ResNet-18 in timm's format, which reads a spectrogram.
    A window gives the tokens of each of its sound tracks in turn, and none if it is silent.
    """

    default_model = "openai/whisper-base"
    from_hub = True
    concurrent = True
    reads = "sound"

    @cached_property
    def _config(self) -> dict[str, Any]:
        return backbones.read_config(self.model)

    @property
    def _kind(self) -> type[WhisperEars | SpectrogramResNet]:
        return WhisperEars if self._config.get("model_type") == "whisper" else SpectrogramResNet

    @property
    def dim(self) -> int:
        return self._kind.dim(self._config)

    def build(self) -> nn.Module:
        return backbones.read(self.model, lambda folder: self._kind(folder, self.compute))

    def prepare(self, item: np.ndarray | Window) -> list[Tensor]:
        tracks = item.distinct_sounds if isinstance(item, Window) else [item]
        samples = (torch.as_tensor(track, dtype=torch.float32) for track in tracks if track is not None)
        return [F.pad(track, (0, max(0, _SHORTEST - len(track)))) for track in samples]

    def times(self, item: np.ndarray | Window, prepared: list[Tensor]) -> list[float]:
        return [(i + 0.5) * _TOKEN_SECONDS for track in prepared for i in range(_count(len(track)))]

    def forward(self, prepared: Sequence[list[Tensor]]) -> list[Tensor]:
        equals = groupby((track for tracks in prepared for track in tracks), len)
        tokens = (row for length, tracks in equals for row in self.network(torch.stack(list(tracks)), _count(length)))
        nothing = torch.zeros(0, self.dim, device=self.compute.device)
        return [torch.cat([nothing, *islice(tokens, len(tracks))]) for tracks in prepared]


def _count(samples: int) -> int:
    return math.ceil(samples / SAMPLE_RATE / _TOKEN_SECONDS - 0.5)
