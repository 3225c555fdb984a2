"""How soon a live feed is answered, how soon a scan stops, and memory over a day: python -m benchmarks.live

It needs ffmpeg.
"""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import IO

import psutil

from benchmarks.footage import Footage
from benchmarks.interfaces import EXAMPLES
from benchmarks.service import use_of
from benchmarks.speech import TALK, unbroken
from explicitscan import Pipeline
from explicitscan.errors import IncompleteScanError
from explicitscan.media import SAMPLE_RATE
from recipes.build import arguments
from tests import toy
from tests.films import make_film, tone

_CONTAINERS = {"MPEG-TS": "-f mpegts", "fragmented MP4": "-f mp4 -movflags frag_keyframe+empty_moov"}
_OFFENDING = (
    "Give me the keys or I will kill you.",
    "This whole plan is bullshit.",
    "I am going to break your legs if you come back.",
    "Get the fuck out of my house.",
    "Say one more word and I will shoot you.",
    "Oh shit, they have seen us.",
)


@contextmanager
def played(path: Path, *options: str, container: str = "MPEG-TS") -> Iterator[IO[bytes]]:
    output = ["-c", "copy", *_CONTAINERS[container].split(), "-"]
    command = ["ffmpeg", "-nostdin", "-v", "fatal", *options, "-i", path, *output]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
        yield ffmpeg.stdout
        ffmpeg.kill()


def latency(footage: Footage) -> None:
    """A segment's end is taken from a scan of the file, so that ending it late can't flatter the figure."""
    pipe, sample = Pipeline.from_pretrained().warm_up(), EXAMPLES / "sample.mp4"
    for path in (footage.joined("three-samples", [sample] * 3, 16), footage.action(speech=0.97)):
        expected = pipe.scan(path, summarize=False).segments
        print(f"{path.stem}, as a file: {', '.join(f'{x.category} {x.start:.1f}-{x.end:.1f}' for x in expected)}")
        for summarize in (False, True):
            print(f"Live, with summarize={summarize}:")
            start = time.perf_counter()
            with played(path, "-re") as feed:
                for x in pipe.stream(feed, summarize=summarize, on_gap=print):
                    now = time.perf_counter() - start
                    end = min((y.end for y in expected if y.category == x.category and x.start < y.end), default=x.end)
                    when = (
                        f"notice {now - x.start:.1f} s after its start"
                        if x.ongoing
                        else f"{now - min(end, x.end):.1f} s late"
                    )
                    print(f"  {x.category} {x.start:.1f}-{x.end:.1f}: {when}, scene: {x.evidence.scene}", flush=True)


def talking(footage: Footage) -> None:
    """Threats and swearing inside talk that never pauses, timed from where each sentence truly ends."""
    harmless = cycle(TALK)
    lines = [line for offending in _OFFENDING for line in (next(harmless), next(harmless), offending)] + [TALK[0]]
    sound, ends = unbroken(lines)
    pipe = Pipeline.from_pretrained().warm_up()
    for film in (footage.still(), footage.action()):
        path = footage.dubbed(film, "unbroken", sound)
        print(f"{path.stem}, which has {len(_OFFENDING)} lines to find:")
        start = time.perf_counter()
        with played(path, "-re") as feed, suppress(IncompleteScanError):
            for x in pipe.stream(feed, on_gap=print):
                if x.category in ("threat", "profanity") and not x.ongoing:
                    near = [i for i, end in enumerate(ends) if x.start < end and x.end > (ends[i - 1] if i else 0)]
                    index = next((i for i in near if lines[i] in _OFFENDING), near[0])
                    late = time.perf_counter() - start - ends[index]
                    print(f"  {lines[index]} {late:.1f} s late, as {x.category} {x.evidence.quotes}", flush=True)


def stopping(footage: Footage) -> None:
    pipe, process, worst = Pipeline.from_pretrained().warm_up(), psutil.Process(), [0.0, 0.0]
    for path in (footage.action(speech=0.97), footage.action(2160, 10), EXAMPLES / "sample.mp4"):
        for seconds in (0.1, 0.5, 1, 1.5, 2, 3, 4, 6):
            threading.Timer(seconds, (cancel := threading.Event()).set).start()
            start = time.perf_counter()
            pipe.scan(path, cancel=cancel)
            returned = time.perf_counter()
            while process.cpu_percent(0.05) > 30:
                pass
            worst = [max(worst[0], returned - start - seconds), max(worst[1], time.perf_counter() - start - seconds)]
    print("At worst, a cancelled scan returns after {:.2f} s, and its threads rest after {:.2f} s".format(*worst))


def day(footage: Footage) -> None:
    """Stand-in models make a day pass in minutes. Everything else is a scan's own code, summaries included."""
    sound = tone(60, [(40, 42)])
    sound[: 36 * SAMPLE_RATE] = sound[46 * SAMPLE_RATE :] = 0
    minute = make_film(footage.folder / "toy-minute.mkv", 60, red=[(10, 16)], sound=sound)
    pipe, process = toy.pipeline(), psutil.Process()
    for container in _CONTAINERS:
        print(f"{container}:")
        hour = 0
        with played(minute, "-stream_loop", str(24 * 60), container=container) as feed:
            for count, segment in enumerate(pipe.stream(feed), 1):
                if segment.start > 3600 * (hour + 1):
                    hour += 1
                    written = sum(x.io_counters().write_bytes for x in (process, *process.children()))
                    figures = hour, count, *use_of(process), written
                    print("{} h: {} segments, {:.0f} MiB, {} open files, {} bytes written".format(*figures), flush=True)


PARTS = {part.__name__: part for part in (latency, talking, stopping, day)}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](Footage(options.data, options.work))
