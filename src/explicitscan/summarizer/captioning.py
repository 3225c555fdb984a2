"""The summarizer that captions with a pretrained model, and the paper's settings for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explicitscan.encoders.framing import find_action, find_content, thumbnails
from explicitscan.errors import ModelError
from explicitscan.hub import backbones
from explicitscan.media import Media
from explicitscan.networks.git import GitCaptioner
from explicitscan.networks.smolvlm import SmolVLMCaptioner
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.times import Range

# By the `model_type` in a model's configuration.
_CAPTIONERS: dict[str, Any] = {"smolvlm": SmolVLMCaptioner, "idefics3": SmolVLMCaptioner, "git": GitCaptioner}
# How far a word for violence may trail the captioner's first choice: on any picture, and on one that surely shows some.
_LEEWAY = 0.5, 6.0


class Summarizer(ChunkedSummarizer):
    """Captions each 6 s with a SmolVLM or GIT model, from the frames at its peak and a crop around the action."""

    default_model = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    from_hub = True
    question = "Describe what is happening in one short sentence."

    def build(self) -> Any:
        kind = backbones.read_config(self.model).get("model_type")
        if kind not in _CAPTIONERS:
            raise ModelError(
                f"Can't summarize with {self.model}: it is a {kind} model, not {' or '.join(_CAPTIONERS)}."
            )
        return backbones.load(self.model, lambda folder: _CAPTIONERS[kind](folder, self.compute))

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


class GitSummarizer(Summarizer):
    """The paper's summarizer: GIT on six frames spread over each 10 s."""

    default_model = "microsoft/git-large-vatex"
    chunk_seconds = 10.0
    max_chunks = 12
    frames = 6

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        return ChunkedSummarizer.pictures(self, media, chunk, peak)
