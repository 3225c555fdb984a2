"""Time a GPU beside the same machine's CPU: python -m benchmarks.devices film.mp4"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from benchmarks.speech import TALK
from benchmarks.timing import timed
from explicitscan import Pipeline
from explicitscan.media import SAMPLE_RATE


def works(pipe: Pipeline, path: Path) -> dict[str, Callable[[], object]]:
    windows = list(pipe.segmenter.windows(path))
    lines = [f"{line} {index}" for index, line in enumerate(TALK * 1000)][:1000]
    silence = torch.zeros(25 * SAMPLE_RATE).numpy()
    return {
        **{f"`{name}` stream": partial(pipe.streams[name].encode, windows) for name in ("video", "action", "audio")},
        "`text` stream, 1,000 lines": partial(pipe.text_encoder.encode, lines),
        "Whisper's encoder, 30 s": lambda: list(pipe.transcriber.network.listen([silence])),
        "decoding and sampling alone": lambda: sum(1 for _ in pipe.segmenter.windows(path)),
        "`scan`, without summaries": partial(pipe.scan, path, summarize=False),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path)
    parser.add_argument("--devices", nargs="+", default=["cpu", "cuda"])
    options = parser.parse_args()
    pipes = [Pipeline.from_pretrained(device=device) for device in options.devices]
    columns = [works(pipe, options.film) for pipe in pipes]
    print(f"| | {' | '.join(str(pipe.video_encoder.compute) for pipe in pipes)} |\n" + "|---" * (1 + len(pipes)) + "|")
    for name in columns[0]:
        # The first of the runs loads the model.
        print(f"| {name} | {' | '.join(f'{timed(column[name], 3):.2f} s' for column in columns)} |", flush=True)
