"""Time the overview of a large library: python -m benchmarks.overview"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from explicitscan.categories import DEFAULT_CATEGORIES, SEVERITIES, record_of
from explicitscan.rating import rate
from explicitscan.report import Evidence, Finding, Report, Segment, Source, Timeline, Utterance

SECONDS = 7200


def feature_film(count: int) -> Report:
    """A made-up report of two hours, with a score for each second and 1,500 lines of dialogue."""
    chance, checked, starts = np.random.default_rng(0), list(DEFAULT_CATEGORIES), np.arange(float(SECONDS))
    segments = []
    for index, start in enumerate(np.linspace(0, SECONDS - 10, count).round().tolist()):
        name, severity = checked[index % len(checked)], SEVERITIES[index % 2]
        evidence = Evidence(0.6, 0.3, quotes=("Get down, all of you!",), scene="two people in a street")
        summary = f"Likely {name}. On screen: {evidence.scene}."
        segments.append(
            Segment(start, start + 4, name, 0.9, severity, {name: Finding(0.9, severity)}, evidence, summary)
        )
    timeline = Timeline(starts, starts + 1, {name: chance.random(SECONDS).round(4) for name in checked})
    transcript = [Utterance(4 * line, 4 * line + 3, "A line of dialogue, about this long.") for line in range(1500)]
    records = {name: record_of(name) for name in checked}
    source = Source(None, "0" * 64, SECONDS)
    return Report(source, segments, rate(segments), timeline, transcript, checked, [], [], {}, {}, [], records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=5000)
    parser.add_argument("--segments", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # Links spare the disk, so these are all read from memory.
        feature_film(options.segments).save(first := Path(folder, "0.json"))
        for number in range(1, options.reports):
            Path(folder, f"Film {number}").mkdir()
            os.link(first, Path(folder, f"Film {number}", "film.mkv.json"))
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "explicitscan", "overview", folder], check=True, capture_output=True)
        seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        size = f"{options.reports} reports of {first.stat().st_size / 1e6:.1f} MB, {options.segments} segments each"
        print(f"{size}: {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU")
