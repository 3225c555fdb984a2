"""Time a scan beside decoding, the paper's recipe and plain use of its models: python -m benchmarks.speed"""

import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import transformers

from benchmarks.baselines import Baselines, decode
from benchmarks.footage import Footage
from benchmarks.speech import TALK
from benchmarks.timing import timed
from explicitscan import Clip, Pipeline
from explicitscan.threads import usable_cores
from recipes.build import arguments

_NEW_PROCESS = "import sys, explicitscan; explicitscan.Pipeline.from_pretrained().scan(sys.argv[1], summarize=False)"
_ENDLESS_SCAN = """
import sys, explicitscan
pipe = explicitscan.Pipeline.from_pretrained().warm_up(summarize=False)
print(flush=True)
while True:
    pipe.scan(sys.argv[1], summarize=False)
"""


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


def ordinary(footage: Footage, repeats: int) -> None:
    pipe = Pipeline.from_pretrained().warm_up(summarize=False)
    print("| file | decode | ours | of decode |\n|---|---|---|---|")
    for name, path in footage.ordinary().items():
        bare, ours = (timed(partial(way, path), repeats) for way in (decode, partial(pipe.scan, summarize=False)))
        print(f"| {name} | {bare:.2f} s | {ours:.2f} s | {ours / bare:.1f}x |", flush=True)


def isolation(footage: Footage, repeats: int) -> None:
    apart = Pipeline.from_pretrained().warm_up(summarize=False)
    print("| file | in this process | isolated | cost |\n|---|---|---|---|")
    for path in (footage.action(), footage.action(1080, 30), footage.still(), footage.action(seconds=3, speech=0.97)):
        scans = [partial(pipe.scan, path, summarize=False) for pipe in (apart.replace(isolate=False), apart)]
        here, there = np.min([[timed(scan) for scan in scans] for _ in range(repeats + 2)], 0)
        print(f"| {path.stem} | {here:.2f} s | {there:.2f} s | {there / here - 1:.1%} |", flush=True)


def busy(footage: Footage, repeats: int) -> None:
    pipe, path = Pipeline.from_pretrained().warm_up(summarize=False), footage.action()
    others = {
        "idle": [],
        "every core busy": ["print(flush=True)\nwhile True: pass"] * usable_cores(),
        "beside a second scan": [_ENDLESS_SCAN],
    }
    for name, programs in others.items():
        with ExitStack() as stack:
            for code in programs:
                other = stack.enter_context(
                    subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE)
                )
                stack.callback(other.kill)
                other.stdout.readline()
            print(f"{name}: {timed(partial(pipe.scan, path, summarize=False), repeats):.1f} s", flush=True)


def cues(footage: Footage, repeats: int) -> None:
    pipe, words = Pipeline.from_pretrained().warm_up(summarize=False), " ".join(TALK).split()
    for count in (2000, 20_000):
        # No two are alike, so that none is remembered.
        texts = (" ".join(np.random.default_rng(i).choice(words, 7)) for i in range(count))
        lines = [(0.3 * i, 0.3 * i + 0.29, text) for i, text in enumerate(texts)]
        clip = Clip(audio=np.zeros(300 * count, np.float32), sample_rate=1000, subtitles=lines)
        print(f"{count:,} cues: {timed(partial(pipe.scan, clip, summarize=False), repeats):.0f} s", flush=True)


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


PARTS = {"table": side_by_side, "process": new_process} | {
    x.__name__: x for x in (ordinary, isolation, busy, cues, hour)
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    for part in options.only:
        PARTS[part](Footage(options.data, options.work), options.repeats)
