"""SmolVLM2, the default captioner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.media.base import resize
from explicitscan.networks.precision import Compute
from explicitscan.networks.siglip import PatchEncoder
from explicitscan.networks.wording import Wording
from explicitscan.stopping import check

_QUESTION = "Describe the image."
# Its training captions that start like this are plain lists of what is in view. Left to itself, it tells a story.
_OPENING = " In this image we can see"
# The commonest answer is read along with the prompt. That changes no word, and saves a pass for each one that it gets.
_USUAL = " a group of people in a room"


class SmolVLMCaptioner(nn.Module):
    """Says in a few words what a picture shows."""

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
        compute = replace(compute, stepwise=True)
        self.text: Any = compute.convert(whole.model.text_model)
        for layer in whole.model.text_model.layers:
            layer.register_forward_pre_hook(lambda *_: check())
        self.logits = compute.linear(whole.lm_head)

    def _see(self, picture: np.ndarray) -> torch.Tensor:
        image = np.array(resize(picture, self.vision.side, self.vision.side))
        return self.connector(self.vision(torch.from_numpy(image)[None]))[0]

    @torch.inference_mode()
    def caption(self, pictures: Sequence[np.ndarray]) -> str:
        seen = [self._see(picture) for picture in pictures]
        slot = f"<fake_token_around_image><global-img>{'<image>' * len(seen[0])}<fake_token_around_image>"
        prompt = f"<|im_start|>User:{slot * len(seen)}{_QUESTION}<end_of_utterance>\nAssistant:{_OPENING}"
        asked, usual = (self.tokenizer.encode(text).ids for text in (prompt, _USUAL))
        ids = torch.tensor(asked + usual, device=self.compute.device)
        inputs = self.text.embed_tokens(ids)
        inputs[ids == self.image_token] = torch.cat(seen)
        first = self.text(inputs_embeds=inputs[None], use_cache=True)

        def predict(tokens: list[int]) -> torch.Tensor:
            if tokens == usual[: len(tokens)]:
                state = first.last_hidden_state[:, len(asked) + len(tokens) - 1]
            else:
                # What was read of the usual answer, beyond where this one leaves it, is forgotten.
                if surplus := first.cache.get_seq_length() - len(asked) - len(tokens) + 1:
                    first.cache.crop(-surplus)
                output = self.text(input_ids=ids.new_tensor([tokens[-1:]]), cache=first.cache, use_cache=True)
                state = output.last_hidden_state[:, -1]
            return self.logits(state)[0].float().cpu()

        return self.wording.phrase(predict)
