"""Fine-tuning a head on your own clips, and measuring it."""

from explicitscan.datasets.dataset import Dataset
from explicitscan.datasets.example import Example
from explicitscan.training.comparison import compare
from explicitscan.training.evaluation import Evaluation, evaluate
from explicitscan.training.finetuning import UncalibratedWarning, finetune
from explicitscan.training.fitting import PAPER, Settings

__all__ = [
    "PAPER",
    "Dataset",
    "Evaluation",
    "Example",
    "Settings",
    "UncalibratedWarning",
    "compare",
    "evaluate",
    "finetune",
]
