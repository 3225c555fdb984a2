"""Datasets that are laid out as folders."""

import re
from pathlib import Path

from explicitscan.datasets.example import Example, label_name
from explicitscan.errors import ExplicitScanError
from explicitscan.files import decode_text
from explicitscan.media.walking import walk_media
from explicitscan.times import Range

_XD_CODES = {"B1": "fight", "B2": "shooting", "B4": "riot", "B5": "abuse", "B6": "car_accident", "G": "explosion"}
_XD_RATE = 24


def read_label_folders(root: Path) -> list[Example]:
    examples = []
    for path in walk_media(root):
        folder, *rest = path.relative_to(root).parts
        if not rest:
            raise ExplicitScanError(f"{path} has no label. Move it into a folder named after one, such as normal.")
        examples.append(Example(path, tuple(map(label_name, folder.split("+")))))
    return examples


def is_xd_violence(root: Path) -> bool:
    return "_label_" in next(iter(walk_media(root)), root).name


def read_xd_violence(root: Path, annotations: Path | None) -> list[Example]:
    events = _read_annotations(annotations) if annotations else {}
    examples = []
    for path in walk_media(root):
        name, _, suffix = path.stem.rpartition("_label_")
        codes = [code for code in suffix.split("-") if code not in ("0", "A")]
        if not name or not set(codes) <= set(_XD_CODES):
            raise ExplicitScanError(f"{path}: an XD-Violence name ends like _label_B1-0-0 or _label_A.")
        labels = tuple(_XD_CODES[code] for code in codes)
        examples.append(Example(path, labels, name.partition("__#")[0], events=events.get(path.stem)))
    return examples


def _read_annotations(path: Path) -> dict[str, tuple[Range, ...]]:
    try:
        lines = decode_text(path.read_bytes()).splitlines()
    except (OSError, ValueError) as error:
        raise ExplicitScanError(f"Can't read {path}: {error}.") from error
    events = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            match = re.fullmatch(r"\s*(.*_label_[\w-]+)(?:\.\w+)?((?:\s+\d+\s+\d+)*)\s*", line)
            if not match:
                raise ExplicitScanError(f"{path}, line {number}: expected a name, then pairs of start and end frames.")
            times = [int(frame) / _XD_RATE for frame in match[2].split()]
            events[match[1]] = tuple(zip(times[::2], times[1::2], strict=True))
    return events
