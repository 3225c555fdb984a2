"""Fine-tuning a head on your own clips, and measuring it."""

from explicitscan.training.comparison import compare
from explicitscan.training.dataset import Dataset
from explicitscan.training.evaluation import Evaluation, evaluate
from explicitscan.training.example import Example
from explicitscan.training.finetuning import finetune
from explicitscan.training.fitting import PAPER, Settings

__all__ = ["PAPER", "Dataset", "Evaluation", "Example", "Settings", "compare", "evaluate", "finetune"]
