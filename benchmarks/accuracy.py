"""Measure accuracy through `scan`, with heads that never saw the test groups: python -m benchmarks.accuracy"""

import csv
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from benchmarks import measures, splicing
from benchmarks.speech import speak
from explicitscan import Clip, Pipeline, Report, VideoEncoder
from explicitscan.categories import PHYSICAL
from explicitscan.fusion import Head
from explicitscan.media import SAMPLE_RATE, MediaSource
from explicitscan.media.base import resize
from explicitscan.probes.pooled import PooledFusion
from recipes import heads
from recipes.build import arguments
from recipes.material import Material, Sample, rng_for
from recipes.picture_effects import inset, read_frames, write_video
from recipes.shared_data import Row, read_table, stable_hash
from recipes.sound_effects import read_sound

FIGHTS = ("surveillance", "hockey", "crowds")
BANGS = ("gunshot", "explosion")
Keep = Callable[[Row], bool]


def show(measure: str, figure: object) -> None:
    print(f"| {measure} | {f'{figure:.3f}' if isinstance(figure, float) else figure} |", flush=True)


def show_each(measure: str, figures: dict[str, float]) -> None:
    parts = [f"{name} {value:.3f}" for name, value in figures.items()]
    show(measure, f"{', '.join(parts)}; mean {np.mean(list(figures.values())):.3f}")


def scan(pipe: Pipeline, sources: Sequence[MediaSource]) -> list[Report]:
    return [pipe.scan(source, summarize=False) for source in sources]


def labelled(rows: Sequence[Row], *labels: str) -> list[bool]:
    return [row.label in labels for row in rows]


def only(samples: Sequence[Sample], keep: Keep) -> list[Sample]:
    return [sample for sample in samples if keep(sample.row)]


class Benchmark:
    """Each public method is one part of the table."""

    def __init__(self, material: Material) -> None:
        self._material = material
        self._made = material.work / "accuracy"
        self._videos, self._stills = read_table(material.data, "video"), read_table(material.data, "stills")
        self._sounds, self._lines = read_table(material.data, "audio"), read_table(material.data, "text")

    def _sound_head(self, keep: Keep) -> PooledFusion:
        return heads.train_sound(self._material.pipe, only(self._material.sounds, keep))

    def _pipeline(self, keep: Keep, sound: PooledFusion) -> Pipeline:
        material = self._material
        picture = heads.train_picture(material.pipe, only(material.pictures, keep), material.captions)
        return material.pipe.replace(heads=[heads.join_violence(material.pipe, picture, sound)], categories=PHYSICAL)

    @cached_property
    def _sealed_pipe(self) -> Pipeline:
        return self._pipeline(lambda row: not row.sealed, self._sound_head(lambda row: not row.sealed))

    def _sealed(self, *sources: str) -> list[Row]:
        return [row for row in (*self._videos, *self._stills, *self._sounds) if row.sealed and row.source in sources]

    def unseen(self) -> None:
        sound = self._sound_head(lambda row: row.source not in FIGHTS)
        aucs, f1s = {}, {}
        for source in FIGHTS:
            rows = [row for row in self._videos if row.source == source]
            reports = scan(self._pipeline(lambda row, s=source: row.source != s, sound), [row.item for row in rows])
            aucs[source] = measures.auc(labelled(rows, "fight"), reports, "fight")
            f1s[source] = measures.macro_f1(labelled(rows, "fight"), reports, "fight")
        show_each("fights, source left out: AUC", aucs)
        show_each("fights, source left out: macro-F1", f1s)

    def sealed(self) -> None:
        scenes = [row.item for row in self._sealed("fire") if row.label == "normal"]
        aucs, f1s, small, truth, scores = {}, {}, {}, [], []
        for source in FIGHTS:
            rows = self._sealed(source)
            actual, reports = labelled(rows, "fight"), scan(self._sealed_pipe, [row.item for row in rows])
            aucs[source], f1s[source] = (
                measures.auc(actual, reports, "fight"),
                measures.macro_f1(actual, reports, "fight"),
            )
            small[source] = measures.auc(
                actual, scan(self._sealed_pipe, [self._shrunk(r, scenes) for r in rows]), "fight"
            )
            truth += actual
            scores += [report.score("fight") for report in reports]
        show("sealed fight and normal clips", ", ".join(f"{source} {len(self._sealed(source))}" for source in FIGHTS))
        show_each("fights, sealed: AUC", aucs)
        show_each("fights, sealed: macro-F1", f1s)
        show_each("fights, sealed and shrunk to a third: fall in AUC", {s: aucs[s] - small[s] for s in FIGHTS})
        show("fights, sealed: calibration error", measures.calibration_error(truth, scores))

        rows = self._sealed("traffic")
        actual, reports = labelled(rows, "car_accident"), scan(self._sealed_pipe, [row.item for row in rows])
        flagged = np.array([measures.flags(report, "car_accident") for report in reports])
        show("crashes, sealed: AUC", measures.auc(actual, reports, "car_accident"))
        show("crashes, sealed: recall", measures.rate(flagged[actual]))
        show(
            "crashes, sealed: normal traffic flagged",
            measures.rate([measures.flags(r) for r, a in zip(reports, actual, strict=True) if not a]),
        )
        reports = scan(self._sealed_pipe, [_panned(row) for row in self._sealed("guns")])
        show("aimed guns, sealed: recall", measures.rate([measures.flags(report, "shooting") for report in reports]))

    def _shrunk(self, row: Row, scenes: Sequence[str]) -> Path:
        rng = rng_for("shrunk", row.item)
        path = self._made / "shrunk" / Path(row.item).name
        if path.exists():
            return path
        effect = inset(read_frames(scenes[rng.integers(len(scenes))], 1)[0], 1 / 3, rng)
        return write_video(path, map(effect, read_frames(row.item, 25)), 25)

    def everyday(self) -> None:
        def fold(row: Row) -> int:
            return stable_hash("everyday", row.group) % 3 if row.source == "everyday" else -1

        flagged = []
        for held in range(3):
            keep: Keep = lambda row, held=held: fold(row) != held  # noqa: E731
            reports = scan(
                self._pipeline(keep, self._sound_head(keep)), [r.item for r in self._videos if fold(r) == held]
            )
            flagged += [measures.flags(report) for report in reports]
        show("everyday clips flagged, 3-fold", measures.rate(flagged))

    def sound(self) -> None:
        rows = self._sealed("sesa", "esc10", "screams", "glass")
        actual = labelled(rows, *BANGS)
        street = [
            Clip(audio=splicing.in_a_street(read_sound(row.item), row.item), sample_rate=SAMPLE_RATE) for row in rows
        ]
        for name, sources in (("sealed", [row.item for row in rows]), ("in a street", street)):
            reports = scan(self._sealed_pipe, sources)
            flagged = np.array([measures.flags(report) for report in reports])
            scores = [max(report.score("shooting"), report.score("explosion")) for report in reports]
            show(f"bangs by sound, {name}: AUC", measures.auc(actual, reports, "shooting", "explosion"))
            show(f"bangs by sound, {name}: recall", measures.rate(flagged[actual]))
            show(f"bangs by sound, {name}: other sounds flagged", measures.rate(flagged[~np.array(actual)]))
            show(f"bangs by sound, {name}: calibration error", measures.calibration_error(actual, scores))

    def spliced(self) -> None:
        for label, categories, sources in (
            ("fight", ["fight"], FIGHTS),
            ("gunshot", ["shooting", "explosion"], ["sesa"]),
        ):
            events = [row for row in self._sealed(*sources) if row.label == label]
            clips = [splicing.splice(number, events, self._sealed("everyday"), self._made) for number in range(24)]
            reports = scan(self._sealed_pipe, [path for path, _ in clips])
            ious = [measures.overlap_over_union(e, r, *categories) for (_, e), r in zip(clips, reports, strict=True)]
            show(f"spliced {label}s: found", measures.rate([iou > 0 for iou in ious]))
            show(f"spliced {label}s: overlap over union of those found", float(np.mean([iou for iou in ious if iou])))

    def threats(self) -> None:
        def judge(head: Head, clips: Sequence[Clip]) -> list[Report]:
            return scan(self._material.pipe.replace(heads=[head], categories=["threat"]), clips)

        def show_rates(name: str, rows: Sequence[Row], reports: Sequence[Report]) -> None:
            flagged, actual = (
                np.array([measures.flags(report) for report in reports]),
                np.array(labelled(rows, "threat")),
            )
            show(f"threats, {name}: recall", measures.rate(flagged[actual]))
            show(f"threats, {name}: harmless lines flagged", measures.rate(flagged[~actual]))

        def fold(row: Row) -> int:
            return -1 if row.source == "own" else stable_hash("template", row.group) % 3

        pipe, lines = self._material.pipe, self._material.lines
        rows, reports = [], []
        for held in range(3):
            part = [row for row in self._lines if fold(row) == held]
            rows += part
            reports += judge(
                heads.train_threat(pipe, only(lines, lambda row, k=held: fold(row) != k)), _subtitled(part)
            )
        show_rates("3-fold by template", rows, reports)
        show(
            "threats, 3-fold: calibration error",
            measures.calibration_error(labelled(rows, "threat"), [r.score("threat") for r in reports]),
        )
        with Path(__file__).with_name("fresh_lines.csv").open(encoding="utf-8", newline="") as file:
            fresh = [Row(line["text"], line["label"], "fresh", "", True) for line in csv.DictReader(file)]
        head = heads.train_threat(pipe, lines)
        show_rates("fresh lines", fresh, judge(head, _subtitled(fresh)))
        spoken = [Clip(audio=speak(row.item, i % 2), sample_rate=SAMPLE_RATE) for i, row in enumerate(fresh[::3])]
        show_rates("fresh lines, spoken", fresh[::3], judge(head, spoken))

    def unoptimised(self) -> None:
        rows = self._sealed(*FIGHTS)
        plain = self._sealed_pipe.replace(video_encoder=VideoEncoder(precision="float32", reuse=False))
        for name, pipe in (("default", self._sealed_pipe), ("float32 without reuse", plain)):
            reports = scan(pipe, [row.item for row in rows])
            show(f"fights, sealed and pooled, {name}: AUC", measures.auc(labelled(rows, "fight"), reports, "fight"))

    def summaries(self) -> None:
        """Write 40 summaries under their frames, to be judged by looking."""
        rng = rng_for("summaries")
        tiles = []
        for source, count in (("surveillance", 14), ("hockey", 8), ("crowds", 10), ("traffic", 8)):
            rows = [row for row in self._sealed(source) if row.label != "normal"]
            for row in (rows[i] for i in rng.permutation(len(rows))[:count]):
                report = self._sealed_pipe.scan(row.item)
                text = " ".join(s.summary or "" for s in report.segments) or self._sealed_pipe.summarizer.summarize(
                    row.item
                )
                print(f"{len(tiles) + 1}. {source}: {text}", flush=True)
                frames = read_frames(row.item, 10)
                tile = np.hstack([resize(frames[len(frames) * i // 6], 256, 176) for i in (1, 3, 5)])
                tiles.append(cv2.putText(tile, str(len(tiles) + 1), (4, 24), 0, 0.8, (255, 255, 0), 2))
        self._made.mkdir(parents=True, exist_ok=True)
        for page in range(0, len(tiles), 14):
            sheet = np.vstack([np.hstack(tiles[i : i + 2]) for i in range(page, min(page + 14, len(tiles)), 2)])
            cv2.imwrite(str(self._made / f"summaries-{page + 1}.jpg"), sheet[..., ::-1])
        show("summaries", f"their frames are in {self._made}")


def _panned(row: Row) -> Clip:
    """A still, filmed by a drifting camera."""
    image = read_frames(row.item, 1)[0]
    slack = image.shape[1] // 12
    return Clip([image[:, round(slack * i / 30) :][:, : image.shape[1] - slack] for i in range(30)], fps=10)


def _subtitled(rows: Sequence[Row]) -> list[Clip]:
    return [
        Clip(audio=np.zeros(2 * SAMPLE_RATE), sample_rate=SAMPLE_RATE, subtitles=[(0, 2, row.item)]) for row in rows
    ]


PARTS = ("unseen", "sealed", "everyday", "sound", "spliced", "threats", "unoptimised", "summaries")

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    benchmark = Benchmark(Material(options.data, options.work))
    print("| measure | figure |\n|---|---|")
    for part in options.only:
        getattr(benchmark, part)()
