"""What int8 changes, with the same heads and the same events: python -m benchmarks.rounding

The shipped heads were trained on these sources, so this compares the two arithmetics and doesn't measure recall.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import torch

from benchmarks.long_footage import EVENTS, chosen_events
from benchmarks.splicing import Spliced, cut_in
from explicitscan import Pipeline
from explicitscan.categories import PHYSICAL
from explicitscan.scoring import Scorer
from recipes.build import arguments
from recipes.material import Material


def margin(pipe: Pipeline, spliced: Spliced) -> float:
    """How far an event's highest log odds lie above its threshold's."""
    (category,) = EVENTS[spliced.event.source].found_as
    (logits,) = Scorer(pipe.heads, [category]).logits([spliced.clip])
    start, end = spliced.span
    inside = torch.tensor([window.start < end and window.end > start for window in spliced.clip.inside])
    return float(logits[inside].max() - torch.tensor(pipe.thresholds[category]).logit())


def compare(material: Material) -> None:
    hosts = material.encode([row for row in material.footage if row.harmless], ["video"])
    events = [row for row in chosen_events(material) if not EVENTS[row.source].sound]
    margins = []
    for precision in ("int8", "float32"):
        pipe = Pipeline.from_pretrained(precision=precision, device="cpu")
        material.extractor = replace(material.extractor, streams=pipe.extractor.streams)
        scorer = Scorer(pipe.heads, PHYSICAL)
        margins.append([margin(pipe, cut_in(material, scorer, event, hosts)) for event in events])
        found = Counter(event.label for event, x in zip(events, margins[-1], strict=True) if x >= 0)
        print(f"{pipe.video_encoder.compute} finds {dict(found)}", flush=True)
    moved = np.subtract(*margins)
    print(f"Of {dict(Counter(event.label for event in events))}.")
    print(f"int8 moves log odds by {moved.mean():+.2f} on average, and by {np.abs(moved).mean():.2f} either way.")
    print(f"{np.count_nonzero(np.prod(margins, 0) < 0)} events are found by only one.")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(Material(options.data, options.work))
