"""What a scan is timed against. Each decodes the file once and runs its models in float32, with no tuning."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
import torchaudio
import torchvision
import transformers

from explicitscan.encoders.slowfast import SlowFastEncoder
from explicitscan.hub import backbones
from explicitscan.media import SAMPLE_RATE


def decode(
    path: Path, every: Callable[[float], float] | None = None, side: int = 0
) -> tuple[list[np.ndarray], np.ndarray]:
    """Decode every frame, threaded. With `every`, also keep frames that far apart, and the sound at 16 kHz."""
    frames, blocks = [], [np.zeros(0, np.float32)]
    with av.open(str(path)) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        step = every(container.duration / av.time_base) if every else 0
        for frame in container.decode():
            if every and isinstance(frame, av.AudioFrame):
                blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]
            elif every and frame.time >= len(frames) * step:
                frames.append(frame.to_ndarray(width=side, height=side, format="rgb24"))
    return frames, np.concatenate(blocks)


def _load(kind: Any, name: str) -> Any:
    return backbones.load(name, lambda folder: backbones.pretrained(kind, folder))


class Baselines:
    """SlowFast and ResNet-18 have random weights here, which take the same time as trained ones."""

    @cached_property
    def _shared(self) -> tuple[Any, ...]:
        bert = "distilbert/distilbert-base-uncased"
        mel = torchaudio.transforms.MelSpectrogram(SAMPLE_RATE, n_fft=512, hop_length=160, n_mels=64)
        tokenizer = transformers.AutoTokenizer.from_pretrained(backbones.fetch(bert))
        return mel, torchvision.models.resnet18().eval(), tokenizer, _load(transformers.AutoModel, bert)

    @cached_property
    def _whispers(self) -> dict[str, tuple[Any, Any]]:
        names = {size: f"openai/whisper-{size}" for size in ("base", "small")}
        return {
            size: (
                _load(transformers.WhisperForConditionalGeneration, name),
                transformers.WhisperProcessor.from_pretrained(backbones.fetch(name)),
            )
            for size, name in names.items()
        }

    @cached_property
    def _slowfast(self) -> SlowFastEncoder:
        return SlowFastEncoder("random", device="cpu")

    @cached_property
    def _siglip(self) -> Any:
        return _load(transformers.SiglipVisionModel, "google/siglip2-base-patch16-224")

    @cached_property
    def _xclip(self) -> Any:
        return _load(transformers.XCLIPModel, "microsoft/xclip-base-patch32")

    def _hear(self, sound: np.ndarray, size: str) -> None:
        mel, resnet, tokenizer, bert = self._shared
        whisper, processor = self._whispers[size]
        for start in range(0, len(sound) - SAMPLE_RATE, 30 * SAMPLE_RATE):
            part = sound[start : start + 30 * SAMPLE_RATE]
            resnet(mel(torch.from_numpy(part)).log1p()[None, None].expand(-1, 3, -1, -1))
            features = processor(part, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
            # The cap keeps a decoder that loops on noise from flattering us.
            text = processor.decode(whisper.generate(features, max_new_tokens=128)[0], skip_special_tokens=True)
            bert(**tokenizer(text, return_tensors="pt", truncation=True))

    @torch.no_grad()
    def paper(self, path: Path) -> None:
        frames, sound = decode(path, lambda seconds: min(seconds, 60) / 32, 256)
        for start in range(0, len(frames) - 16, 32):
            self._slowfast.forward([torch.from_numpy(np.resize(frames[start : start + 32], (32, 256, 256, 3)))])
        self._hear(sound, "small")

    @torch.no_grad()
    def plain(self, path: Path) -> None:
        frames, sound = decode(path, lambda _: 0.25, 224)
        pixels = torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2)
        for batch in pixels[::4].split(8):
            self._siglip(batch / 127.5 - 1)
        for clip in pixels.split(8):
            self._xclip.get_video_features(clip[torch.arange(8) % len(clip)][None] / 127.5 - 1)
        self._hear(sound, "base")
