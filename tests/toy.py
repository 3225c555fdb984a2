"""Stages without pretrained models, so that most tests run at once and know the right answer.

Red is a fight, blue is shooting, a loud sound is an explosion, and the word "hurt" is a threat.
"""

import numpy as np
import torch

from explicitscan import Fusion, Pipeline, Transcriber
from explicitscan.encoders import Encoder
from explicitscan.summarizer import ChunkedSummarizer


class _Plain(Encoder):
    default_model = "toy"
    dim = 3

    def build(self):
        return torch.nn.Identity()

    def forward(self, prepared):
        return [torch.tensor(np.array(tokens), dtype=torch.float32) for tokens in prepared]


class Colours(_Plain):
    def prepare(self, item):
        return [frame.rgb(32).mean((0, 1)) / 255 for frame in item.frames]


class Loudness(_Plain):
    def prepare(self, item):
        return [[np.sqrt(np.mean(item**2)), np.abs(item).max(), 0]]


class Keywords(_Plain):
    def prepare(self, item):
        return [["hurt" in item.lower(), 0, 1]]


class Deaf(Transcriber):
    def recognize(self, voices):
        return []


class ColourNamer(ChunkedSummarizer):
    default_model = "toy"

    def caption(self, pictures, violence):
        return "the picture is " + ("red", "green", "blue")[pictures[1].mean((0, 1)).argmax()]


class Rules(Fusion):
    def forward(self, features):
        red, green, blue = features["video"].mean().T
        loud, hurt = features["audio"].mean()[:, 0], features["text"].max(0)[:, 0]
        never = torch.zeros_like(red)
        return 20 * torch.stack([red - green, blue - green, 2 * loud, never, never, never, hurt], 1) - 5


def stages():
    return {
        "video_encoder": Colours(),
        "audio_encoder": Loudness(),
        "transcriber": Deaf(),
        "text_encoder": Keywords(),
        "summarizer": ColourNamer(),
    }


def pipeline(**options):
    return Pipeline(fusion=Rules(dict.fromkeys(("video", "audio", "text"), 3), 7), **stages() | options)


class MeanFusion(Fusion):
    def __init__(self, dims, num_categories):
        super().__init__(dims, num_categories)
        self.out = torch.nn.Linear(dims["video"], num_categories)

    def forward(self, features):
        return self.out(features["video"].mean())
