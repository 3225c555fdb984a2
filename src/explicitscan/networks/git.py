"""GIT, the paper's captioner."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from explicitscan.hub import backbones
from explicitscan.networks.precision import Compute

# The published video checkpoints have this spelling, which transformers has since corrected.
_SPELLINGS = {"img_temperal_embedding": "img_temporal_embedding"}


class GitCaptioner:
    """Captions a few frames of one clip."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        from transformers import AutoProcessor, GitForCausalLM

        self.compute, self.processor = compute, AutoProcessor.from_pretrained(folder)
        self.model = backbones.pretrained(GitForCausalLM, folder, key_mapping=_SPELLINGS)
        self.model.to(compute.device, compute.dtype)

    @torch.no_grad()
    def caption(self, pictures: Sequence[np.ndarray]) -> str:
        pixels = self.processor.image_processor(images=list(pictures), return_tensors="pt").pixel_values
        # A model for stills has no place for more than one frame.
        video = self.model.config.num_image_with_embedding
        pixels = (pixels[None, :video] if video else pixels[len(pixels) // 2, None]).to(self.compute.device)
        tokens = self.model.generate(pixel_values=pixels.to(self.compute.dtype), max_new_tokens=40, do_sample=False)
        return self.processor.tokenizer.decode(tokens[0], skip_special_tokens=True)
