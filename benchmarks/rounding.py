"""How far int8 moves each stream's tokens from float32, and what it saves: python -m benchmarks.rounding"""

import csv
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from explicitscan import Pipeline, Segmenter
from explicitscan.segmenter import Window
from recipes.build import arguments
from recipes.shared_data import read_table

_CLIPS, _EVERY_LINE = 36, 15


def sample_windows(data: Path) -> list[Window]:
    """The first window of some labelled clips, drawn evenly from their sources and labels."""
    rows, rng = read_table(data, "video"), np.random.default_rng(0)
    kinds = sorted({(row.source, row.label) for row in rows})
    groups = [rng.permutation([row.item for row in rows if (row.source, row.label) == kind]) for kind in kinds]
    paths = islice((path for turn in zip(*groups, strict=False) for path in turn), _CLIPS)
    return [next(iter(Segmenter().windows(path))) for path in paths]


@torch.no_grad()
def compare(exact: Pipeline, rounded: Pipeline, windows: list[Window]) -> None:
    with (Path(__file__).parents[1] / "recipes" / "lines.csv").open(newline="", encoding="utf-8") as file:
        lines = [row[0] for row in csv.reader(file)][1::_EVERY_LINE]
    print(f"| stream | 1 - cosine | float32 | {rounded.video_encoder.compute} |\n|---|---|---|---|")
    for name in ("video", "action", "audio", "text"):
        items, tokens, seconds = lines if name == "text" else windows, [], []
        for pipe in (exact, rounded):
            pipe.streams[name].warm_up()
            start = time.perf_counter()
            tokens.append(torch.cat(pipe.streams[name].encode(items)))
            seconds.append(time.perf_counter() - start)
        error = 1 - torch.cosine_similarity(*tokens).mean()
        print(f"| `{name}` | {error:.4f} | {seconds[0]:.1f} s | {seconds[1]:.1f} s |", flush=True)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    pipes = [Pipeline.from_pretrained(device="cpu", precision=precision) for precision in ("float32", "int8")]
    compare(*pipes, sample_windows(options.data))
