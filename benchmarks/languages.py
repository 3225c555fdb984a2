"""Written lines in five languages, and floods of cues: python -m benchmarks.languages [threats] [identity] [cues]

The lines are model-written and model-labelled. Nothing was fitted to them.
"""

import csv
import sys
import time
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from explicitscan import Clip, Pipeline, Report
from recipes.shared_data import DEFAULT_DATA, read_table

_SECONDS_A_CUE, _RATE = 6, 1000


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _scan(pipe: Pipeline, texts: Sequence[str], seconds: float = _SECONDS_A_CUE) -> Report:
    cues = [(index * seconds, (index + 0.3) * seconds, text) for index, text in enumerate(texts)]
    silence = np.zeros(int(len(texts) * seconds * _RATE), np.float32)
    return pipe.scan(Clip(audio=silence, sample_rate=_RATE, subtitles=cues), summarize=False)


def threats(pipe: Pipeline) -> None:
    """Each language's lines as one film's subtitles, and then each line as a file of its own."""
    foreign, fresh = (_table(Path(__file__).with_name(f"{name}_lines.csv")) for name in ("foreign", "fresh"))
    pipe = pipe.replace(categories=["threat"])
    for rows, column in [(fresh, "text"), *((foreign, code) for code in ("en", "es", "fr", "de", "pt"))]:
        counts = Counter[str]()
        together = {int(x.start // _SECONDS_A_CUE): x for x in _scan(pipe, [row[column] for row in rows]).segments}
        for index, row in enumerate(rows):
            counts[row["label"]] += 1
            counts[f"{row['label']} flagged"] += index in together
            counts[f"{row['label']} flagged alone"] += bool(_scan(pipe, [row[column]]).segments)
            if index in together and row.get("severity"):
                counts[f"{row['severity']} as {together[index].severity}"] += 1
        print(column, dict(sorted(counts.items())))


def identity(pipe: Pipeline) -> None:
    """Which languages lines are taken for, and whether that makes gaps or hits."""
    foreign = _table(Path(__file__).with_name("foreign_lines.csv"))
    films = {code: [row[code] for row in foreign] for code in ("en", "es", "fr", "de", "pt")}
    films |= {"all five": [text for texts in films.values() for text in texts]}
    films |= {"HateCheck and XSTest": [row.item for row in read_table(DEFAULT_DATA, "text")]}
    for name, texts in films.items():
        report = _scan(pipe.replace(categories=["profanity"]), texts)
        languages = dict(Counter(said.language for said in report.transcript))
        print(name, languages, f"{len(report.gaps)} gaps, {len(report.segments)} hits")


def cues(pipe: Pipeline, counts: Sequence[int] = (200, 2000)) -> None:
    """Processor time for cues that all differ, with and without the text model."""
    texts = [
        row["text"] for row in _table(Path(__file__).parents[1] / "recipes" / "lines.csv") if row["text"].isascii()
    ]
    _scan(pipe, texts[:3])
    for name, scanner, scale in (("default", pipe, 1), ("word list", pipe.replace(categories=["profanity"]), 10)):
        for seconds in (0.002, 2):
            for count in counts:
                numbered = [
                    f"{text[:-1]} {i // len(texts)}" for i, text in enumerate(islice(cycle(texts), count * scale))
                ]
                started = time.process_time()
                _scan(scanner, numbered, seconds)
                print(f"{name}, {len(numbered)} cues {seconds} s apart: {time.process_time() - started:.1f} s")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["threats", "identity", "cues"]:
        {"threats": threats, "identity": identity, "cues": cues}[part](Pipeline.from_pretrained())
