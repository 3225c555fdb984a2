"""A collection of labelled clips."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from explicitscan.categories import NORMAL, VIOLENT, record_of
from explicitscan.datasets.csv_reading import read_csv
from explicitscan.datasets.example import Example
from explicitscan.datasets.layouts import is_xd_violence, read_label_folders, read_xd_violence
from explicitscan.datasets.reviews import examples_of, read_reviews
from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath
from explicitscan.library.entries import read_entries
from explicitscan.results import ReportData


class Dataset:
    """Labelled clips. `normal` means no category. Datasets can be added together."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.examples = list(examples)

    @classmethod
    def from_csv(cls, path: StrPath) -> "Dataset":
        """Read the columns `path` and `label`, and optionally `group`, `start`, `end` and `rejected`."""
        return cls._of(read_csv(Path(path)), path)

    @classmethod
    def from_folder(cls, path: StrPath) -> "Dataset":
        """Read a folder that holds one folder for each label."""
        return cls._of(read_label_folders(Path(path)), path)

    @classmethod
    def from_xd_violence(cls, path: StrPath, annotations: StrPath | None = None) -> "Dataset":
        """Read videos named as in XD-Violence, and optionally its file of labelled frames."""
        return cls._of(read_xd_violence(Path(path), Path(annotations) if annotations else None), path)

    @classmethod
    def from_report(cls, report: ReportData | StrPath) -> "Dataset":
        """What a reviewer decided, in a report, a report's file, or a folder of reports."""
        examples = examples_of(report) if isinstance(report, ReportData) else read_reviews(Path(report))
        if not examples:
            name = "This report" if isinstance(report, ReportData) else report
            raise ExplicitScanError(f"{name} holds no verdicts to learn from. Confirm, reject or add a segment first.")
        return cls(examples)

    @classmethod
    def load(cls, path: StrPath, annotations: StrPath | None = None) -> "Dataset":
        """Read whichever layout `path` has."""
        if str(path).lower().endswith(".json") or (not annotations and _holds_reviews(Path(path))):
            return cls.from_report(path)
        if annotations or (Path(path).is_dir() and is_xd_violence(Path(path))):
            return cls.from_xd_violence(path, annotations)
        return cls.from_folder(path) if Path(path).is_dir() else cls.from_csv(path)

    @classmethod
    def _of(cls, examples: list[Example], path: StrPath) -> "Dataset":
        if not examples:
            raise ExplicitScanError(f"{path} holds no clips.")
        return cls(examples)

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __getitem__(self, index: int) -> Example:
        return self.examples[index]

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset([*self, *other])

    def __repr__(self) -> str:
        counts = Counter(label for example in self for label in example.labels or (NORMAL,))
        return f"Dataset({len(self)} clips: {', '.join(f'{count} {label}' for label, count in sorted(counts.items()))})"

    @property
    def labels(self) -> list[str]:
        """The categories that occur, without `normal`."""
        return sorted({label for example in self for label in example.labels})

    @property
    def rejected(self) -> list[str]:
        """The categories that occur only as false alarms."""
        return sorted({name for example in self for name in example.rejected} - set(self.labels))

    def binary(self) -> "Dataset":
        """The paper's task: every label but profanity becomes `violent`."""
        return Dataset(
            replace(e, labels=(VIOLENT,) if any(record_of(x).scored for x in e.labels) else (), rejected=())
            for e in self
        )

    def split(self, test: float = 0.2, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Hold back about `test` of each label's clips, never dividing a group or a file."""
        if not 0 < test < 1:
            raise ExplicitScanError(f"The test share must be between 0 and 1, not {test}.")
        held = hold_back(self.examples, test, seed)
        if not held:
            raise ExplicitScanError("Can't split: each label needs clips from at least two groups.")
        return Dataset(e for i, e in enumerate(self) if i not in held), Dataset(self[i] for i in sorted(held))


def _holds_reviews(path: Path) -> bool:
    """Whether it is a folder with a reviewed report. Clips in folders named for labels may have unreviewed ones."""
    return path.is_dir() and any(entry.reviewed for entry in read_entries(path))


def hold_back(examples: Sequence[Example], share: float, seed: int) -> set[int]:
    """The indexes of whole groups that make up about `share` of each label. Each label keeps a group for training."""
    labels = [example.labels or (NORMAL,) for example in examples]
    totals = Counter(label for names in labels for label in names)
    units = [(unit, Counter(label for i in unit for label in labels[i])) for unit in _units(examples)]
    random.Random(seed).shuffle(units)
    held: set[int] = set()
    taken: Counter[str] = Counter()
    # First take each group that brings the shares closer, then make sure that no label is left out.
    for filling in (False, True):
        for unit, counts in units:
            if unit[0] in held or any(taken[label] + count == totals[label] for label, count in counts.items()):
                continue
            gain = sum(
                (abs(taken[label] - share * totals[label]) - abs(taken[label] + count - share * totals[label]))
                / totals[label]
                for label, count in counts.items()
            )
            if any(not taken[label] for label in counts) if filling else gain > 0:
                held.update(unit)
                taken += counts
    return held


def _units(examples: Sequence[Example]) -> list[list[int]]:
    """Indexes that must stay together, because they share a group or a file."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(len(examples)))
    first: dict[str, int] = {}
    for index, example in enumerate(examples):
        for key in (example.group, example.identity):
            sets.merge(index, first.setdefault(key, index))
    return sorted(sorted(unit) for unit in sets.subsets())
