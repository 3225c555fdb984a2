"""Time a scan beside decoding, the paper's recipe and plain use of its models: python -m benchmarks.speed"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import transformers

from benchmarks.baselines import Baselines, decode
from benchmarks.footage import Footage
from explicitscan import Pipeline
from recipes.build import arguments

_NEW_PROCESS = "import sys, explicitscan; explicitscan.Pipeline.from_pretrained().scan(sys.argv[1], summarize=False)"


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(footage: Footage, repeats: int) -> None:
    pipe, baselines = Pipeline.from_pretrained(), Baselines()
    files = {
        "action, 720p30, 60 s, 23 s of speech": footage.action(),
        "still camera, no speech, 60 s": footage.still(),
        "continuous talk, 60 s": footage.action(speech=0.97),
        "action, 1080p30, 30 s": footage.action(1080, 30),
        "action, 4K30, 10 s": footage.action(2160, 10),
        "action, 720p30, 3 s": footage.action(seconds=3, speech=0.97),
    }
    ways = [decode, baselines.paper, baselines.plain, lambda path: pipe.scan(path, summarize=False)]
    for way in ways:
        way(footage.action(seconds=6, speech=0.97))
    print("| file | decode | paper | plain | ours | against paper | against plain | of decode |\n" + "|---" * 8 + "|")
    for name, path in files.items():
        bare, paper, plain, ours = (timed(lambda way=way, path=path: way(path), repeats) for way in ways)
        times = " | ".join(f"{seconds:.2f} s" for seconds in (bare, paper, plain, ours))
        print(f"| {name} | {times} | {paper / ours:.1f}x | {plain / ours:.1f}x | {ours / bare:.2f}x |", flush=True)


def hour(footage: Footage, repeats: int) -> None:
    pipe, (path, start) = Pipeline.from_pretrained(), footage.quiet_hour()
    pipe.scan(footage.action(seconds=6, speech=0.97), summarize=False)
    reports = []
    ours = timed(lambda: reports.append(pipe.scan(path, summarize=False)))
    found = [(s.category, s.start, s.end) for s in reports[0].segments]
    print(
        f"A quiet hour with 1 s of fighting at {start} s: {ours:.0f} s, found {found}",
        flush=True,
    )


def new_process(footage: Footage, repeats: int) -> None:
    def run(path: Path) -> tuple[float, float]:
        start = time.perf_counter()
        code = _NEW_PROCESS + "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        peak = subprocess.run([sys.executable, "-c", code, path], check=True, capture_output=True).stdout
        return time.perf_counter() - start, int(peak) / 2**20

    short = footage.action(seconds=3, speech=0.97)
    print(f"A new process on 3 s with speech: {min(run(short)[0] for _ in range(2)):.1f} s")
    for minutes in (2, 20):
        seconds, peak = run(footage.joined(f"action-{minutes}", [footage.action()] * minutes))
        print(f"A new process on {minutes} minutes of action: {seconds:.0f} s, peak memory {peak:.2f} GiB", flush=True)


PARTS = {"table": side_by_side, "hour": hour, "process": new_process}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    for part in options.only:
        PARTS[part](Footage(options.data, options.work), options.repeats)
