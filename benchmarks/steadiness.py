"""How often a rating survives encoding again, or a shift in time: python -m benchmarks.steadiness

It needs `ffmpeg`. Only violent acts are rated, with the shipped heads, which were trained on these sources.
"""

import subprocess
from collections import Counter
from pathlib import Path

from explicitscan import Pipeline, Segment
from explicitscan.categories import PHYSICAL
from explicitscan.features.cache import FeatureCache
from explicitscan.features.encoded import Excerpt
from explicitscan.files import atomic_path
from explicitscan.rating import rate
from explicitscan.scoring.following import score_excerpt
from recipes.build import arguments
from recipes.material import rng_for
from recipes.shared_data import read_table


def _delay(seconds: float) -> list[str]:
    return ["-vf", f"tpad=start_duration={seconds}", "-af", f"adelay={seconds * 1000}:all=1"]


#: Each is also encoded again, at H.264's usual quality unless it says otherwise.
CHANGES = {
    "rougher": ["-crf", "30"],
    "smaller": ["-vf", "scale='2*trunc(min(iw*0.75,480)/2)':-2"],
    "0.5 s later": _delay(0.5),
    "1.3 s later": _delay(1.3),
}
_HLG = (
    "setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709:range=tv,zscale=t=linear,format=gbrpf32le,"
    "zscale=p=bt2020:t=arib-std-b67:m=bt2020nc:r=tv:npl=203"
)
FORMS = {
    "HLG": ["-vf", _HLG, "-color_primaries", "bt2020", "-color_trc", "arib-std-b67", "-colorspace", "bt2020nc"],
    "anamorphic": ["-vf", "scale=2*trunc(iw/4):ih,setsar=2", "-crf", "20"],
}
_CLIPS = {"fight": ("surveillance", "crowds", "films"), "normal": ("films", "salsa", "everyday")}
_CLIPS_A_SOURCE = 4


class Steadiness:
    def __init__(self, data: Path, work: Path) -> None:
        self._pipe, self._folder = Pipeline.from_pretrained(categories=PHYSICAL), work / "steadiness"
        scorer = self._pipe.detector().scorer
        self._cache = FeatureCache(self._pipe.extractor, scorer.dims, work / "features", scorer.second_looks)
        self.files = {
            "samples": [
                Path(__file__).parents[1] / "examples" / "sample.mp4",
                data / "samples" / "tears-of-steel-battle.webm",
            ]
        }
        table = read_table(data, "video")
        for label, sources in _CLIPS.items():
            for source in sources:
                rows = [row for row in table if (row.source, row.label) == (source, label)]
                picks = rng_for("steadiness", source).permutation(len(rows))[:_CLIPS_A_SOURCE]
                self.files[f"{source}, {label}"] = [Path(rows[i].item) for i in picks]

    def changed(self, path: Path, name: str) -> Path:
        copy = self._folder / f"{path.stem} {name}.mp4"
        if not copy.exists():
            with atomic_path(copy) as draft:
                options = ["-preset", "veryfast", "-pix_fmt", "yuv420p10le" if name == "HLG" else "yuv420p"]
                command = ["ffmpeg", "-v", "error", "-y", "-i", path, *options, *(CHANGES | FORMS)[name], "-f", "mp4"]
                subprocess.run([*command, draft], check=True)
        return copy

    def judge(self, path: Path) -> tuple[list[Segment], float]:
        """A file's segments, and its highest score for a fight."""
        detector = self._pipe.detector()
        scored = score_excerpt(detector.scorer, Excerpt.of(self._cache.get(path)[0]))
        return detector.feed(scored) + detector.pending(), max(x.scores["fight"] for x in scored)

    def ratings(self) -> None:
        same, total = Counter[str](), Counter[str]()
        for group, paths in self.files.items():
            for path in paths:
                versions = [path, *(self.changed(path, name) for name in CHANGES)]
                first, *others = (rate(self.judge(x)[0]).label for x in versions)
                print(f"{group}, {path.stem}: {first}, then {', '.join(others)}", flush=True)
                for key in (group, "all"):
                    same[key], total[key] = same[key] + others.count(first), total[key] + len(others)
        print("\n".join(f"| {key} | {same[key]} of {total[key]} ratings unchanged |" for key in total))

    def forms(self) -> None:
        for name in FORMS:
            moves = [self.judge(self.changed(x, name))[1] - self.judge(x)[1] for x in self.files["crowds, fight"]]
            print(f"| {name} | a crowd fight's score moves by {', '.join(f'{x:+.2f}' for x in moves)} |", flush=True)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    benchmark = Steadiness(options.data, options.work)
    benchmark.ratings()
    benchmark.forms()
