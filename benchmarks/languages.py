"""Written lines in five languages: python -m benchmarks.languages [threats] [identity]

The lines are model-written and model-labelled. Nothing was fitted to them.
"""

import csv
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from explicitscan import Clip, Pipeline, Report
from recipes.shared_data import DEFAULT_DATA, read_table

_SECONDS_A_CUE, _RATE = 6, 1000


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _scan(pipe: Pipeline, texts: Sequence[str]) -> Report:
    seconds = _SECONDS_A_CUE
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


if __name__ == "__main__":
    for part in sys.argv[1:] or ["threats", "identity"]:
        {"threats": threats, "identity": identity}[part](Pipeline.from_pretrained())
