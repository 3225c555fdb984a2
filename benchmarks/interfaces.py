"""Time every other entry point, on small and large input: python -m benchmarks.interfaces"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.footage import Footage
from benchmarks.speech import TALK
from benchmarks.timing import timed
from explicitscan import Clip, Pipeline, Report
from explicitscan.export import FORMATS
from explicitscan.fusion import PAPER_FUSIONS
from explicitscan.media import SAMPLE_RATE, open_media
from explicitscan.rating import rate
from explicitscan.report import Timeline
from explicitscan.training import Dataset, evaluate, finetune
from recipes.build import arguments
from recipes.frames import read_frames
from recipes.sound_effects import read_sound

EXAMPLES = Path(__file__).parents[1] / "examples"


def show(name: str, *works: Callable[[], object]) -> None:
    print(f"| {name} | {' | '.join(f'{timed(work):.2f} s' for work in works)} |", flush=True)


def command(*words: object) -> None:
    done = subprocess.run([sys.executable, "-m", "explicitscan", *map(str, words)], capture_output=True, text=True)
    if done.returncode in (1, 2):
        raise RuntimeError(done.stderr)


def stages(footage: Footage) -> None:
    pipe = Pipeline.from_pretrained()
    scan = partial(pipe.scan, summarize=False)

    def ways(path: Path) -> dict[str, Callable[[], object]]:
        windows, data = list(pipe.segmenter.windows(path)), path.read_bytes()
        clip = Clip(read_frames(str(path), 8), 8, read_sound(str(path)), SAMPLE_RATE)
        return {
            "`scan`, a path": lambda: scan(path),
            "`scan`, bytes": lambda: scan(data),
            "`scan`, a `Clip`": lambda: scan(clip),
            "`scan`, with summaries": lambda: pipe.scan(path),
            "`scan`, `stop_at_first`": lambda: scan(path, stop_at_first=True),
            "`stream`, to the first segment": lambda: next(pipe.stream(path, summarize=False), None),
            "`Segmenter`": lambda: sum(1 for _ in pipe.segmenter.windows(path)),
            "`VideoEncoder`": lambda: pipe.video_encoder.encode(windows),
            "`AudioEncoder`": lambda: pipe.audio_encoder.encode(
                w.sounds[0] for w in windows if w.sounds[0] is not None
            ),
            "`Transcriber`": lambda: pipe.transcriber.transcribe(path),
            "`TextEncoder`, a line a window": lambda: pipe.text_encoder.encode(np.resize(TALK, len(windows))),
            "`Summarizer`, 1 chunk and 4": lambda: pipe.summarizer.summarize(path),
            "`explicitscan scan --no-summary`": lambda: command("scan", path, "--no-summary"),
        }

    pipe.scan(EXAMPLES / "sample.mp4")
    small, large = ways(footage.action(seconds=3, speech=0.97)), ways(footage.action())
    print("| entry point | 3 s of action | 60 s of action |\n|---|---|---|")
    for name in small:
        show(name, small[name], large[name])


def training(footage: Footage) -> None:
    pipe, clips = Pipeline.from_pretrained(), Dataset.from_csv(footage.data / "video.csv")
    sets = [Dataset(clips[i] for i in np.random.default_rng(0).permutation(len(clips))[:n]) for n in (50, 1000)]
    with tempfile.TemporaryDirectory() as empty:
        fresh = partial(evaluate, pipe.warm_up(summarize=False), Dataset(sets[0].examples[:40]), cache=empty)
        print(f"`evaluate`, 40 clips that aren't encoded yet: {timed(fresh):.0f} s", flush=True)
    finetune(pipe, sets[1])  # Fills the cache.
    print("| entry point | 50 cached clips | 1,000 cached clips |\n|---|---|---|")
    for name, fusion in {"default": None, **PAPER_FUSIONS}.items():
        show(f"`finetune`, {name}", *(partial(finetune, pipe, dataset, fusion=fusion) for dataset in sets))
    show("`evaluate`", *(partial(evaluate, pipe, dataset) for dataset in sets))


def batch(footage: Footage) -> None:
    pipe, clips = Pipeline.from_pretrained(), Dataset.from_csv(footage.data / "video.csv")
    paths = [clips[i].source for i in np.random.default_rng(0).permutation(len(clips))[:300]]
    pipe.scan(EXAMPLES / "sample.mp4", summarize=False)
    print("| entry point | 300 short clips |\n|---|---|")
    show("a loop over `scan`", lambda: [pipe.scan(path, summarize=False) for path in paths])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("`scan_many`, writing reports", "`scan_many`, a rerun"):
            show(name, lambda: list(pipe.scan_many(paths, output=folder, summarize=False)))


def _repeated(report: Report, path: Path, times: int) -> Report:
    """The report of a film that is another over and over, without the wait of scanning it."""
    length, line = round(report.source.duration), report.timeline
    shifts = np.arange(times) * float(length)
    segments = [replace(s, start=s.start + t, end=s.end + t) for t in shifts.tolist() for s in report.segments]
    starts, ends = (np.add.outer(shifts, edges).ravel() for edges in (line.starts, line.ends))
    timeline = Timeline(starts, ends, {name: np.tile(scores, times) for name, scores in line.scores.items()})
    with open_media(path) as media:
        found = media.describe()
    source = replace(found, duration=length * times, width=report.source.width, height=report.source.height)
    return replace(report, source=source, segments=segments, timeline=timeline, rating=rate(segments))


def reports(footage: Footage) -> None:
    sample = Pipeline.from_pretrained().scan(EXAMPLES / "sample.mp4")
    long = _repeated(sample, footage.joined("two-hours", [EXAMPLES / "sample.mp4"] * 450, 16), 450)
    steps = {f"export --format {name}": f"--output {{}}/out.{name}" for name in FORMATS}
    steps |= {"decide": f"--policy {EXAMPLES}/policy.toml", "redact": "--output {}/out.mp4"}
    print(f"| command | 16 s, 3 segments | 2 hours, {len(long.segments):,} segments |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "short.json"), Path(folder, "long.json")]
        sample.save(paths[0])
        long.save(paths[1])
        for name, options in steps.items():
            show(f"`{name}`", *(partial(command, *name.split(), p, *options.format(folder).split()) for p in paths))


PARTS = {part.__name__: part for part in (stages, training, batch, reports)}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](Footage(options.data, options.work))
