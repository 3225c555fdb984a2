"""Time redacting three short segments of a two-hour film: python -m benchmarks.redaction"""

import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.footage import RATE, Footage
from explicitscan.files import atomic_path
from explicitscan.media.opening import open_file
from explicitscan.rewriting.edits import Edits, Ranges
from explicitscan.rewriting.files import rewrite
from recipes.build import arguments

# This many seconds are a whole number of AAC packets, so the film's sound has no breaks.
_PART_SECONDS, _SAMPLES = 8, 48_000
_SEGMENT_SECONDS = 5


class _SameWords:
    def text(self, text: str) -> str:
        return text

    def cue(self, start: float, end: float, text: str) -> str:
        return text


def part(footage: Footage) -> Path:
    """One group of 720p H.264 from a film's battle, with stereo AAC."""
    path = footage.folder / "redaction-part.mp4"
    if path.exists():
        return path
    film = footage.data / "samples" / "tears-of-steel-battle.webm"
    with av.open(film) as source, atomic_path(path) as draft, av.open(draft, "w", "mp4") as output:
        options = {"preset": "veryfast", "crf": "23", "sc_threshold": "0"}
        picture = output.add_stream("libx264", RATE, options, width=1280, height=720)
        sound = output.add_stream("aac", _SAMPLES, layout="stereo")
        for frame in islice(source.decode(video=0), _PART_SECONDS * RATE):
            output.mux(picture.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"), "rgb24")))
        noise = np.random.default_rng(0).normal(0, 0.05, (2, _PART_SECONDS * _SAMPLES)).astype(np.float32)
        block = av.AudioFrame.from_ndarray(noise, "fltp", "stereo")
        block.sample_rate, block.pts = _SAMPLES, 0
        output.mux([*picture.encode(None), *sound.encode(block), *sound.encode(None)])
    return path


def processor_seconds(film: Path, seconds: int, how: str, suffix: str) -> float:
    segments = Ranges((seconds * share + 2, seconds * share + 2 + _SEGMENT_SECONDS) for share in (0.25, 0.5, 0.75))
    hidden, cut = (segments if how == name else Ranges() for name in ("blur", "cut"))
    with tempfile.TemporaryDirectory(dir=film.parent) as folder, open_file(film) as media:
        start = time.process_time()
        rewrite(media, Path(folder, f"copy{suffix}"), Edits(hidden, hidden, cut, _SameWords(), frozenset()), float)
        return time.process_time() - start


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--whole", action="store_true", help="encode the two hours whole too, which is slow")
    options = parser.parse_args()
    footage = Footage(options.data, options.work)
    print("| film | no change | blur | cut | blur, encoded whole |\n|---|---|---|---|---|")
    for seconds in (64, 7200):
        film = footage.joined(f"redaction-{seconds}", [part(footage)] * (seconds // _PART_SECONDS), _PART_SECONDS)
        # A transport stream is never spliced.
        ways = [("none", ".mp4"), ("blur", ".mp4"), ("cut", ".mp4"), ("blur", ".ts")]
        times = [processor_seconds(film, seconds, *way) for way in ways[: 4 if options.whole or seconds < 100 else 3]]
        print(f"| {seconds} s, {film.stat().st_size / 1e6:.0f} MB |", *(f"{x:.1f} s |" for x in times), flush=True)
