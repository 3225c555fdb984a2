"""Reading a CSV of labelled clips, as people type it and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from explicitscan.datasets.example import Example, label_name
from explicitscan.errors import ExplicitScanError
from explicitscan.files import decode_text

MAX_CSV_BYTES = 256 << 20
_COLUMNS = ("path", "label", "group", "start", "end", "rejected")
_TITLE_ROWS = 20
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)(e[+-]?\d+)?\s*s?", re.IGNORECASE)


def read_csv(path: Path) -> list[Example]:
    try:
        if path.stat().st_size > MAX_CSV_BYTES:
            raise ValueError(f"it is over the limit of {MAX_CSV_BYTES >> 20} MiB")
        text = decode_text(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ExplicitScanError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}.") from error
    rows, header, delimiter = _find_header(text, path)
    body = [(line, cells) for line, cells in rows if any(cells) and [cell.lower() for cell in cells] != header]
    times = [cell for _, cells in body for name, cell in zip(header, cells, strict=False) if name in ("start", "end")]
    marks = {mark for cell in times if not _GROUPED.fullmatch(cell) for mark in ".," if mark in cell}
    # In 1.250 or 1,250, the mark that the file doesn't use for decimals may group thousands.
    doubtful = "." if "," in marks else "," if marks or delimiter != ";" else ""
    examples = []
    for line, cells in body:
        try:
            examples.append(_example(header, cells, path.parent, delimiter, doubtful))
        except ExplicitScanError as error:
            raise ExplicitScanError(f"{path}, line {line}: {error}.") from error
    return examples


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip(" \t\xa0\ufeff\u200b\x1a") for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ExplicitScanError(f"{path}, line {line}: {error}.") from error


def _find_header(text: str, path: Path) -> tuple[Iterator[tuple[int, list[str]]], list[str], str]:
    """The separator is whichever one reveals the header, which may lie under a title."""
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter, path)
        for line, cells in rows:
            header = [cell.lower() for cell in cells]
            if {"path", "label"} <= set(header):
                for name in filter(None, header):
                    near = get_close_matches(name, [c for c in _COLUMNS if c not in header], 1, 0.75)
                    if near or (name in _COLUMNS and header.count(name) > 1):
                        problem = f"should it be {near[0]!r}?" if near else "it appears twice."
                        raise ExplicitScanError(f"{path}, line {line}: the column {name!r} is unclear: {problem}")
                return rows, header, delimiter
            if line > _TITLE_ROWS:
                break
    raise ExplicitScanError(
        f"{path} needs a header with the columns path and label (and optionally group, start, end)."
    )


def _example(header: list[str], cells: list[str], folder: Path, delimiter: str, doubtful: str) -> Example:
    if any(cell for index, cell in enumerate(cells) if index >= len(header) or not header[index]) and all(header[:1]):
        raise ExplicitScanError(
            f"it has more cells than the header. Put quotes around a value that holds {delimiter!r}"
        )
    # An apostrophe before one of these keeps a spreadsheet from reading the cell as a formula.
    row = {name: re.sub(r"^'(?=[=+\-@\t\r'])", "", cell) for name, cell in zip(header, cells, strict=False)}
    labels, rejected = _names(row.get("label", "")), _names(row.get("rejected", ""))
    if not row.get("path"):
        raise ExplicitScanError("the path is empty")
    if not labels or not all(map(str.isprintable, labels)):
        raise ExplicitScanError("the label is empty or unreadable. Write normal for a clip with no category")
    # Windows writes the other slash, and macOS may store an accent apart from its letter.
    names = [row["path"], *(normalize(form, row["path"].replace("\\", "/")) for form in ("NFC", "NFD"))]
    # A review page wrote the whole path, and the film may have moved since, together with the CSV.
    if (written := PureWindowsPath(row["path"])).root:
        names.append(written.name)
    source = next((folder / name for name in names if _is_file(folder / name)), None)
    if source is None:
        raise ExplicitScanError(f"there is no file {folder / row['path']}. Paths are relative to the CSV")
    start, end = _seconds(row.get("start", ""), 0.0, doubtful), _seconds(row.get("end", ""), math.inf, doubtful)
    return Example(source, labels, normalize("NFC", row.get("group", "")), start, end, rejected=rejected)


def _names(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(label_name, re.split(r"[;,|+]", cell))))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _seconds(cell: str, default: float, doubtful: str) -> float:
    if not cell:
        return default
    match = _TIME.fullmatch(cell)
    if not match or (match[2] and float(match[3].replace(",", ".")) >= 60):
        raise ExplicitScanError(f"{cell!r} is not a time. Write seconds, such as 12.5, or h:mm:ss")
    if (grouped := _GROUPED.fullmatch(cell)) and grouped[1] == doubtful:
        raise ExplicitScanError(f"{cell!r} could be {cell.replace(',', '.')} or {cell.replace(doubtful, '')} seconds")
    return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3].replace(",", ".") + (match[4] or ""))
