"""Summaries beside their frames, to be judged by looking: python -m benchmarks.summaries

Every clip is treated as flagged, whatever the heads make of it, so the harmless ones stand for false alarms.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import cv2
import numpy as np

from explicitscan import Pipeline, Summarizer
from explicitscan.media import open_media
from explicitscan.media.base import resize
from explicitscan.summarizer.actions import STREAM, ActionNamer
from recipes.build import arguments
from recipes.material import Material
from recipes.shared_data import Row, read_table, stable_hash

#: How many clips each source gives.
TRUE = {"surveillance": 11, "hockey": 6, "crowds": 7, "films": 6, "traffic": 6, "trailer": 2, "battle": 2}
FALSE = {"salsa": 5, "soccer": 4, "gym": 3, "everyday": 5, "activities": 5, "films": 6}
FALSE |= {"surveillance": 4, "hockey": 2, "crowds": 3, "traffic": 3}
_LONGEST = 12.0
_FRAMES, _TILE, _ROWS = 5, (264, 168), 5


class TimedSummarizer(Summarizer):
    """Keeps the time of each chunk's caption."""

    concurrent = False

    def __init__(self, precision: str) -> None:
        super().__init__(precision=precision)
        self.seconds: list[float] = []

    def caption(self, pictures: Sequence[np.ndarray], violence: float = 0.0) -> str:
        began = time.perf_counter()
        text = super().caption(pictures)
        self.seconds.append(time.perf_counter() - began)
        return text


def alarms(data: Path, development: bool) -> Iterator[Row]:
    """40 true alarms and 40 false, or 108 others to tune on."""
    rows = [row for table in ("video", "samples") for row in read_table(data, table)]
    rows.sort(key=lambda row: stable_hash("summaries", Path(row.item).name, row.start))
    for violent, counts in ((True, TRUE), (False, FALSE)):
        for source, count in counts.items():
            pool = [row for row in rows if row.source == source and (row.label != "normal") == violent]
            tuning, others = _take(pool, count, [])
            more, others = _take(others, (count + 1) // 3, tuning)
            yield from tuning + more if development else _take(others, count, tuning + more)[0]


def _take(pool: Sequence[Row], count: int, used: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Some rows, from recordings that aren't yet used as far as there are any, and the rest."""
    groups = {row.group for row in used}
    ordered = sorted(pool, key=lambda row: row.group in groups)
    return ordered[:count], ordered[count:]


def middle(row: Row) -> Row:
    with open_media(row.item) as media:
        end = min(row.end, media.expected_duration or _LONGEST)
    spare = max(end - row.start - _LONGEST, 0) / 2
    return replace(row, start=row.start + spare, end=end - spare)


def scenes(rows: Sequence[Row], precision: str) -> Iterator[tuple[Row, str]]:
    summarizer = TimedSummarizer(precision)
    # Loading, and the first call's packing of weights, aren't a chunk's cost.
    summarizer.summarize(rows[0].item, 0, 1)
    summarizer.seconds.clear()
    for row in map(middle, rows):
        yield row, summarizer.summarize(row.item, row.start, row.end)
    seconds = summarizer.seconds
    print(f"{len(seconds)} chunks, {mean(seconds):.2f} s each ({summarizer.compute})")


def actions(material: Material) -> Iterator[tuple[Row, str]]:
    """Every clip in which an action is named, among the windows that the shipped heads look at twice."""
    scorer = Pipeline.from_pretrained().detector().scorer
    rows = [row for row in read_table(material.data, "video") if row.source != "long_cctv"]
    for sample in material.encode(rows, {"video", STREAM}, scorer.second_looks):
        namer = ActionNamer(material.pipe.streams)
        namer.watch(sample.clip.inside)
        if words := namer.between(sample.row.start, sample.row.end):
            yield middle(sample.row), ", ".join(word for group in words.values() for word in group)
    print(f"{len(rows)} clips, of which {sum(row.label == 'normal' for row in rows)} are harmless")


def strip(row: Row, title: str) -> np.ndarray:
    """Frames from all through a clip, under a line of text."""
    with open_media(row.item) as media:
        times = np.linspace(row.start, row.end, 2 * _FRAMES + 1)[1::2]
        frames = np.hstack([resize(media.frame_at(at).rgb(), *_TILE) for at in times.tolist()])
    banner = np.zeros((24, frames.shape[1], 3), np.uint8)
    cv2.putText(banner, title, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 0), 1, cv2.LINE_AA)
    return np.vstack([banner, frames])


def show(name: str, described: Iterator[tuple[Row, str]], folder: Path) -> None:
    strips = []
    for number, (row, text) in enumerate(described, 1):
        title = f"{number}. {row.source}, {row.label}: {text}"
        print(title, flush=True)
        strips.append(strip(row, title))
    folder.mkdir(parents=True, exist_ok=True)
    for page, first in enumerate(range(0, len(strips), _ROWS), 1):
        cv2.imwrite(str(folder / f"{name}-{page:02}.png"), np.vstack(strips[first : first + _ROWS])[..., ::-1])
    print(f"The frames are in {folder}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=("scenes", "actions"))
    parser.add_argument("--development", action="store_true", help="the clips to choose prompts on")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    sheets = options.work / "summaries"
    if options.only != "actions":
        chosen = list(alarms(options.data, options.development))
        show("development" if options.development else "scenes", scenes(chosen, options.precision), sheets)
    if options.only != "scenes":
        show("actions", actions(Material(options.data, options.work)), sheets)
