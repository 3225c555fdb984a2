"""Train a fusion head of your own, measure it and save it: python custom_head.py clips.csv out"""

import sys

import torch

from explicitscan import Fusion, Pipeline
from explicitscan.fusion import Features
from explicitscan.training import Dataset, evaluate, finetune


class MeanFusion(Fusion):
    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__(dims, num_categories)
        self.out = torch.nn.Linear(dims["video"], num_categories)

    def forward(self, features: Features) -> torch.Tensor:
        video = features["video"]
        mask = video.mask[..., None]
        return self.out((video.tokens * mask).sum(1) / mask.sum(1).clamp(min=1))


if __name__ == "__main__":
    clips, folder = sys.argv[1:]
    train, test = Dataset.from_csv(clips).split(test=0.2, seed=0)
    tuned = finetune(Pipeline.from_pretrained(), train, fusion=MeanFusion)
    print(evaluate(tuned, test))
    tuned.save_pretrained(folder)
    reloaded = Pipeline.from_pretrained(folder, fusion=MeanFusion)
    print(f"After reloading: macro {evaluate(reloaded, test).f1_macro:.3f}")
