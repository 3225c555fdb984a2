"""The labelled data's tables, and the quarter of their groups that is sealed."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

DEFAULT_DATA = Path(__file__).parents[2] / "shared" / "data"
#: Rows whose label is wrong, and why.
EXCLUDED = {"video/everyday/1816934e.mp4": "labelled normal, but a missile blows up a tower in it"}


@dataclass(frozen=True)
class Row:
    """One labelled file or line of text."""

    item: str
    label: str
    source: str
    group: str
    sealed: bool


def stable_hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def read_table(data: Path, table: str) -> list[Row]:
    """The rows of `video`, `audio`, `stills` or `text`. A file's `item` is its full path."""
    with (data / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    labels: dict[tuple[str, str], set[str]] = {}
    for record in records:
        labels.setdefault((record["source"], record["group"]), set()).add(record["label"])
    # Every fourth group is sealed, among the groups of each source that hold the same labels.
    strata: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for key in sorted(labels, key=lambda key: stable_hash("seal", *key)):
        strata.setdefault((key[0], *sorted(labels[key])), []).append(key)
    sealed = {key for keys in strata.values() for key in keys[1::4]}
    return [
        Row(
            record.get("text") or str(data / record["path"]),
            record["label"],
            record["source"],
            record["group"],
            (record["source"], record["group"]) in sealed,
        )
        for record in records
        if record.get("path") not in EXCLUDED
    ]
