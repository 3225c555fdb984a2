"""Learn from reviewed reports, or folders of them: python correct_and_finetune.py out film.json ..."""

import sys

from explicitscan import Pipeline
from explicitscan.training import Dataset, evaluate, finetune

folder, *reviews = sys.argv[1:]
corrections = Dataset(example for path in reviews for example in Dataset.load(path))
tuned = finetune(Pipeline.from_pretrained(), corrections)
tuned.save_pretrained(folder)

# These are the clips that it learnt from. Measure it on others before you rely on it.
print(f"{len(evaluate(tuned, corrections).mistakes)} of the corrections are not yet learnt.")
