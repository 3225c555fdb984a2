"""The paper's summarizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explicitscan.hub import backbones
from explicitscan.summarizer.chunks import ChunkedSummarizer


class GitSummarizer(ChunkedSummarizer):
    """Captions each 10 s with GIT."""

    default_model = "microsoft/git-large-vatex"
    chunk_seconds = 10.0
    max_chunks = 12
    frames = 6

    def build(self) -> tuple[Any, Any]:
        from transformers import AutoProcessor, GitForCausalLM

        def build(folder: Path) -> tuple[Any, Any]:
            model = backbones.pretrained(GitForCausalLM, folder).to(self.compute.device, self.compute.dtype)
            return model, AutoProcessor.from_pretrained(folder)

        return backbones.load(self.model, build)

    @torch.no_grad()
    def caption(self, pictures: Sequence[np.ndarray], violence: float) -> str:
        model, processor = self.network
        pixels = processor.image_processor(images=list(pictures), return_tensors="pt").pixel_values
        pixels = pixels.reshape(1, -1, *pixels.shape[-3:]).to(self.compute.device, self.compute.dtype)
        tokens = model.generate(pixel_values=pixels, max_new_tokens=40, do_sample=False)
        return processor.tokenizer.decode(tokens[0], skip_special_tokens=True)
