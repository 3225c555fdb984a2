"""False alarms an hour, and recall inside harmless footage, with whole sources left out.

python -m benchmarks.long_footage

Features are cached, and everything after them is a scan's own code.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmarks.splicing import Spliced, cut_in, dub_in
from explicitscan import Pipeline, Segment
from explicitscan.categories import PHYSICAL
from explicitscan.features.encoded import Excerpt
from explicitscan.scoring import Head, Scorer
from explicitscan.scoring.following import Scored, score_excerpt
from explicitscan.scoring.sensitivity import SENSITIVITIES, shifted
from explicitscan.times import merge, overlap
from recipes.build import Recipe, arguments
from recipes.material import Material, Sample, rng_for
from recipes.shared_data import FOLDS, Row, read_table


class Kind(NamedTuple):
    """A source's events: their label, the categories that count as finding one, and whether they are sound alone."""

    label: str
    found_as: list[str]
    sound: bool = False


EVENTS = {
    "surveillance": Kind("fight", ["fight"]),
    "hockey": Kind("fight", ["fight"]),
    "crowds": Kind("fight", ["fight"]),
    "films": Kind("fight", ["fight"]),
    "traffic": Kind("car_accident", ["car_accident"]),
    "sesa": Kind("gunshot", ["shooting", "explosion"], sound=True),
}
_EVENTS_A_SOURCE = 25
#: The false alarms an hour at which recall is compared.
RATES = (1, 4)


def chosen_events(material: Material) -> Iterator[Row]:
    """Some clips from each source of video, and every gunshot."""
    rows = [*material.footage, *read_table(material.data, "audio")]
    for source, kind in EVENTS.items():
        own = [row for row in rows if (row.source, row.label) == (source, kind.label)]
        order = rng_for("events", source).permutation(len(own))
        yield from (own[index] for index in (order if kind.sound else order[:_EVENTS_A_SOURCE]))


class Footage:
    """What is measured on, for any heads. Each part is encoded as far as the heads of its own fold need.

    Args:
        material: What encodes it, if not what encoded the heads' training data.
    """

    def __init__(self, recipe: Recipe, material: Material | None = None) -> None:
        self.material = material or recipe.material
        self._scorers = [Scorer(recipe.probes(fold), PHYSICAL) for fold in range(len(FOLDS))]

    def encode(self, rows: Sequence[Row], *streams: str) -> list[Sample]:
        return [
            sample
            for fold, scorer in enumerate(self._scorers)
            for sample in self.material.encode(
                [row for row in rows if row.fold == fold], [*scorer.dims, "audio", *streams], scorer.second_looks
            )
        ]

    @cached_property
    def harmless(self) -> list[Sample]:
        return self.encode([row for row in self.material.footage if row.harmless], "text")

    @cached_property
    def events(self) -> list[Spliced]:
        hosts = self.material.encode([row for row in self.material.footage if row.harmless], ["video"])
        return [
            (dub_in if EVENTS[row.source].sound else cut_in)(self.material, self._scorers[row.fold], row, hosts)
            for row in chosen_events(self.material)
        ]


def heads_by_fold(recipe: Recipe) -> list[list[Head]]:
    """For each fold, all that can raise an alarm, trained without it."""
    return [[*recipe.violence(fold), recipe.threat] for fold in range(len(FOLDS))]


class Measure:
    """One pipeline for each fold, each on the footage that it never saw."""

    def __init__(self, footage: Footage, heads: Sequence[Sequence[Head]]) -> None:
        self.footage = footage
        self.pipes = [Pipeline(streams=footage.material.pipe.streams, heads=x) for x in heads]
        self._scored: dict[Excerpt, list[Scored]] = {}
        self.hours = sum(x.clip.inside[-1].end - x.clip.inside[0].start for x in footage.harmless) / 3600

    def shifted(self, shift: float) -> list[Pipeline]:
        """The pipelines, with `shift` added to every threshold's log odds."""
        return [
            pipe.replace(thresholds={x: shifted(t, shift) for x, t in pipe.thresholds.items()}) for pipe in self.pipes
        ]

    def segments(self, pipes: Sequence[Pipeline], row: Row, clip: Excerpt) -> list[Segment]:
        detector = pipes[row.fold].detector()
        if clip not in self._scored:
            self._scored[clip] = score_excerpt(detector.scorer, clip)
        found = detector.feed(self._scored[clip]) + detector.pending()
        return [segment for segment in found if pipes[row.fold].records[segment.category].violent]

    def false_alarms(self, pipes: Sequence[Pipeline]) -> list[tuple[Row, Segment]]:
        return [(x.row, segment) for x in self.footage.harmless for segment in self.segments(pipes, x.row, x.clip)]

    def overlaps(self, pipes: Sequence[Pipeline]) -> dict[str, list[float]]:
        """By source, each event's overlap over union with the segments that touch it. Zero is a miss."""
        found = defaultdict(list)
        for x in self.footage.events:
            wanted = set(EVENTS[x.event.source].found_as)
            spans = [(s.start, s.end) for s in self.segments(pipes, x.event, x.clip) if wanted & set(s.categories)]
            touching = merge(span for span in spans if overlap(span, x.span) > 0)
            union = sum(end - start for start, end in merge([x.span, *touching]))
            found[x.event.source].append(sum(overlap(span, x.span) for span in touching) / union)
        return found

    def shift_for(self, rate: float) -> float:
        """The lowest shift at which there are at most `rate` false alarms an hour."""
        low, high = -4.0, 6.0
        for _ in range(8):
            middle = (low + high) / 2
            within = len(self.false_alarms(self.shifted(middle))) <= rate * self.hours
            low, high = (low, middle) if within else (middle, high)
        return high

    def row(self, title: str, pipes: Sequence[Pipeline]) -> str:
        alarms, found = len(self.false_alarms(pipes)), self.overlaps(pipes)
        recall = {source: float(np.mean(np.array(found[source]) > 0)) for source in EVENTS}
        fights = np.mean([recall[source] for source, kind in EVENTS.items() if kind.label == "fight"])
        cells = [f"{alarms / self.hours:.1f} ({alarms})", *(f"{x:.2f}" for x in (fights, *recall.values()))]
        return f"| {title} | {' | '.join(cells)} |"


HEADER = f"| | false alarms an hour | fights, mean | {' | '.join(EVENTS)} |\n" + "|---" * (3 + len(EVENTS)) + "|"


def report(measure: Measure) -> None:
    counts = Counter(x.event.source for x in measure.footage.events)
    print(f"{measure.hours:.2f} hours of harmless footage. Events: {dict(counts)}.\n\n{HEADER}")
    for level in SENSITIVITIES:
        print(measure.row(f"`{level}`", [pipe.replace(sensitivity=level) for pipe in measure.pipes]), flush=True)
    for rate in RATES:
        print(measure.row(f"at most {rate} an hour", measure.shifted(measure.shift_for(rate))), flush=True)
    print("\nFalse alarms at normal sensitivity:")
    for row, segment in measure.false_alarms(measure.pipes):
        print(f"  {segment.category} {segment.score:.2f} at {segment.start:g} s in {row.item} {segment.evidence}")
    edges = {
        source: round(float(np.mean([x for x in found if x] or [0])), 2)
        for source, found in measure.overlaps(measure.pipes).items()
    }
    print(f"Overlap over union of the events found: {edges}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    recipe = Recipe(Material(options.data, options.work))
    report(Measure(Footage(recipe), heads_by_fold(recipe)))
