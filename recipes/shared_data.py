"""The labelled data's tables, and the folds that leave whole sources out."""

import csv
import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

DEFAULT_DATA = Path(__file__).parents[2] / "shared" / "data"
#: Rows whose label is wrong, and why.
EXCLUDED = {"video/everyday/1816934e.mp4": "labelled normal, but a missile blows up a tower in it"}
#: Each fold has one source of fights and about a quarter of the harmless footage. An everyday clip is from the bunny.
FOLDS = (
    ("surveillance", "long_cctv", "salsa", "long", "esc10"),
    ("hockey", "activities", "drums", "french", "battle"),
    ("crowds", "everyday", "bunny", "glass"),
    ("films", "gym", "scenery", "soccer", "screams", "trailer"),
)
#: Footage as users bring it. The normal clips of the other sources were chosen to look like fights and crashes.
HARMLESS = ("everyday", "activities", "salsa", "gym", "soccer", "scenery", "films", "long", "bunny")


@dataclass(frozen=True)
class Row:
    """One labelled file, part of a file or line of text."""

    item: str
    label: str
    source: str
    group: str
    start: float = 0.0
    end: float = math.inf

    @property
    def fold(self) -> int:
        """The only source of its kind, such as the crashes or the gunshots, can only be divided by group."""
        whole = (index for index, sources in enumerate(FOLDS) if self.source in sources)
        return next(whole, stable_hash("fold", self.source, self.group) % len(FOLDS))

    @property
    def harmless(self) -> bool:
        return self.label == "normal" and self.source in HARMLESS


def stable_hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def read_table(data: Path, table: str) -> list[Row]:
    """The rows of `video`, `audio`, `stills`, `text` or `samples`. A file's `item` is its full path.

    The samples' ranges are model-labelled, from two frames a second. Their other parts are left unlabelled.
    """
    path = Path(__file__).with_name("sample_ranges.csv") if table == "samples" else data / f"{table}.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Row(
                record.get("text") or str(data / record["path"]),
                record["label"],
                record["source"],
                record.get("group") or record["source"],
                float(record.get("start", 0)),
                float(record.get("end", math.inf)),
            )
            for record in csv.DictReader(file)
            if record.get("path") not in EXCLUDED
        ]
