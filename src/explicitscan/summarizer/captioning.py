"""The summarizer that captions with a pretrained model, and the paper's settings for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explicitscan.encoders.framing import find_content
from explicitscan.errors import ModelError
from explicitscan.hub import backbones
from explicitscan.media import Media
from explicitscan.networks.git import GitCaptioner
from explicitscan.networks.smolvlm import SmolVLMCaptioner
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.summarizer.joining import Caption, in_turn
from explicitscan.times import Range

# By the `model_type` in a model's configuration.
_CAPTIONERS: dict[str, Any] = {"smolvlm": SmolVLMCaptioner, "idefics3": SmolVLMCaptioner, "git": GitCaptioner}
# A flash or a fade, whose grey levels spread no more than this, would be captioned "a person".
_BLANK = 2.0


class Summarizer(ChunkedSummarizer):
    """Captions the peak of each 6 s with a SmolVLM or GIT model, and keeps what the captions agree on."""

    default_model = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    from_hub = True
    version = 2
    max_chunks = 3
    concurrent = True

    def build(self) -> Any:
        kind = backbones.read_config(self.model).get("model_type")
        if kind not in _CAPTIONERS:
            raise ModelError(
                f"Can't summarize with {self.model}: it is a {kind} model, not {' or '.join(_CAPTIONERS)}."
            )
        return backbones.load(self.model, lambda folder: _CAPTIONERS[kind](folder, self.compute))

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        """One whole frame. Given crops or smaller copies, the captioner makes up more."""
        for time in (sum(peak) / 2, *np.linspace(*chunk, 5)[1::2].tolist()):
            if (frame := media.frame_at(time)) and frame.gray.std() > _BLANK:
                return [find_content([frame.gray]).cut(frame.rgb())]
        return []

    def caption(self, pictures: Sequence[np.ndarray], violence: float = 0.0) -> str:
        return self.network.caption(pictures)


class GitSummarizer(Summarizer):
    """The paper's summarizer: GIT on six frames spread over each 10 s, with the captions told in turn."""

    default_model = "microsoft/git-large-vatex"
    chunk_seconds = 10.0
    max_chunks = 12
    frames = 6

    def pictures(self, media: Media, chunk: Range, peak: Range) -> list[np.ndarray]:
        return ChunkedSummarizer.pictures(self, media, chunk, peak)

    def join(self, captions: Sequence[Caption]) -> str:
        return in_turn(captions)
