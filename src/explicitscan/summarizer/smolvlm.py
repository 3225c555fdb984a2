"""The default summarizer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from explicitscan.encoders.framing import find_action, find_content, thumbnails
from explicitscan.encoders.precision import Compute
from explicitscan.encoders.siglip import siglip_blocks
from explicitscan.hub import backbones
from explicitscan.media import Media
from explicitscan.media.base import resize
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.times import Range

_MAX_TOKENS = 32


class _Captioner(nn.Module):
    def __init__(self, folder: Path, compute: Compute) -> None:
        from tokenizers import Tokenizer
        from transformers import SmolVLMForConditionalGeneration

        super().__init__()
        whole = backbones.pretrained(SmolVLMForConditionalGeneration, folder)
        vision = whole.model.vision_model
        self.compute, self.side = compute, vision.config.image_size
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.image_token = whole.config.image_token_id
        self.patches: Any = compute.convert(vision.embeddings)
        self.vision = nn.Sequential(
            siglip_blocks(vision.encoder.layers, compute),
            compute.convert(vision.post_layernorm),
            compute.convert(whole.model.connector),
        )
        self.text: Any = compute.convert(whole.model.text_model)
        self.logits = compute.linear(whole.lm_head)

    def _see(self, picture: np.ndarray) -> torch.Tensor:
        image = torch.from_numpy(np.array(resize(picture, self.side, self.side))).to(self.compute.device)
        pixels = (image.permute(2, 0, 1)[None] / 127.5 - 1).to(self.compute.dtype)
        patches = self.patches.patch_embedding(pixels).flatten(2).mT + self.patches.position_embedding.weight
        return self.vision(patches.contiguous())[0]

    @torch.inference_mode()
    def answer(self, pictures: Sequence[np.ndarray], question: str, opening: str) -> str:
        """Greedy decoding, up to the end of the first sentence."""
        seen = [self._see(picture) for picture in pictures]
        slot = f"<fake_token_around_image><global-img>{'<image>' * len(seen[0])}<fake_token_around_image>"
        prompt = f"<|im_start|>User:{slot * len(seen)}{question}<end_of_utterance>\nAssistant:{opening}"
        ids = torch.tensor(self.tokenizer.encode(prompt).ids, device=self.compute.device)
        inputs = self.text.embed_tokens(ids)
        inputs[ids == self.image_token] = torch.cat(seen)
        stop, cache = self.tokenizer.token_to_id("<end_of_utterance>"), None
        tokens: list[int] = []
        while len(tokens) < _MAX_TOKENS:
            output = self.text(inputs_embeds=inputs[None], cache=cache, use_cache=True)
            token = self.logits(output.last_hidden_state[:, -1]).argmax(-1)
            tokens.append(int(token))
            if tokens[-1] == stop or self.tokenizer.decode(tokens[-1:]).rstrip().endswith((".", "!")):
                return self.tokenizer.decode(tokens)
            inputs, cache = self.text.embed_tokens(token), output.cache
        # It ran out of room, so end at the last whole clause.
        return re.sub(r"^(.{20,})(,| and| with| while) .*", r"\1", self.tokenizer.decode(tokens))


class Summarizer(ChunkedSummarizer):
    """Captions each 6 s with SmolVLM2, from the frames at its peak and a crop around the action."""

    default_model = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    question = "Describe what is happening in one short sentence."
    opening = ""

    def build(self) -> _Captioner:
        return backbones.load(self.model, lambda folder: _Captioner(folder, self.compute))

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        frames = [frame for time in np.linspace(*peak, 9)[1:-1] if (frame := media.frame_at(time))]
        if not frames:
            return []
        grays = [frame.gray for frame in frames]
        content = find_content(grays)
        thumbs = thumbnails(grays, content)
        pictures = []
        for pick, part in ((1, thumbs[:4]), (3, None), (5, thumbs[3:])):
            action = None if part is None else find_action(part)
            pictures.append((action.inside(content) if action and action.close_up else content).cut(frames[pick].rgb()))
        return pictures

    def caption(self, pictures: Sequence[np.ndarray]) -> str:
        return self.network.answer(pictures, self.question, self.opening)
