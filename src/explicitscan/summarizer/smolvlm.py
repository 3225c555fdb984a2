"""The default summarizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from explicitscan.encoders.framing import find_action, find_content, thumbnails
from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.media import Media
from explicitscan.media.base import resize
from explicitscan.networks.precision import Compute
from explicitscan.networks.siglip import PatchEncoder
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.summarizer.wording import Wording
from explicitscan.times import Range

# How far a word for violence may trail the captioner's first choice: on any picture, and on one that surely shows some.
_LEEWAY = 0.5, 6.0


class _Captioner(nn.Module):
    def __init__(self, folder: Path, compute: Compute) -> None:
        from tokenizers import Tokenizer
        from transformers import SmolVLMForConditionalGeneration

        super().__init__()
        whole = backbones.pretrained(SmolVLMForConditionalGeneration, folder)
        self.compute = compute
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.wording = Wording(self.tokenizer, "<end_of_utterance>")
        self.image_token = whole.config.image_token_id
        self.vision = PatchEncoder(Checkpoint(folder, "smolvlm", "idefics3") / "model.vision_model", compute)
        self.connector = compute.convert(whole.model.connector)
        self.text: Any = compute.convert(whole.model.text_model)
        self.logits = compute.linear(whole.lm_head)

    def _see(self, picture: np.ndarray) -> torch.Tensor:
        image = np.array(resize(picture, self.vision.side, self.vision.side))
        return self.connector(self.vision(torch.from_numpy(image)[None]))[0]

    @torch.inference_mode()
    def answer(self, pictures: Sequence[np.ndarray], question: str, leeway: float) -> str:
        seen = [self._see(picture) for picture in pictures]
        slot = f"<fake_token_around_image><global-img>{'<image>' * len(seen[0])}<fake_token_around_image>"
        prompt = f"<|im_start|>User:{slot * len(seen)}{question}<end_of_utterance>\nAssistant:"
        ids = torch.tensor(self.tokenizer.encode(prompt).ids, device=self.compute.device)
        inputs = self.text.embed_tokens(ids)
        inputs[ids == self.image_token] = torch.cat(seen)
        first = self.text(inputs_embeds=inputs[None], use_cache=True)

        def predict(tokens: list[int]) -> torch.Tensor:
            output = first
            if tokens:
                # Going back to an earlier word forgets those after it.
                if surplus := first.cache.get_seq_length() - len(ids) - len(tokens) + 1:
                    first.cache.crop(-surplus)
                output = self.text(input_ids=ids.new_tensor([tokens[-1:]]), cache=first.cache, use_cache=True)
            return self.logits(output.last_hidden_state[:, -1])[0].float().cpu()

        return self.wording.sentence(predict, leeway)


class Summarizer(ChunkedSummarizer):
    """Captions each 6 s with SmolVLM2, from the frames at its peak and a crop around the action."""

    default_model = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    question = "Describe what is happening in one short sentence."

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

    def caption(self, pictures: Sequence[np.ndarray], violence: float) -> str:
        return self.network.answer(pictures, self.question, float(np.interp(violence, (0.3, 0.9), _LEEWAY)))
