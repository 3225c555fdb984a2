"""Downloading some of the tensors in a safetensors file, as a smaller file of the same kind."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from explicitscan.progress import Callback

_PIECE_BYTES = 16 << 20
_AT_ONCE = 4
# The format begins with its header's length, and refuses one that is longer than this.
_LENGTH_BYTES, _LONGEST_HEADER = 8, 100_000_000

_Span = tuple[int, int]


def serves_ranges(url: str) -> bool:
    """Whether there is such a file, and its server sends parts of it. Some mirrors send only whole files."""
    from huggingface_hub.utils import hf_raise_for_status, http_stream_backoff

    with http_stream_backoff("GET", url, **_request((0, _LENGTH_BYTES))) as response:
        if response.status_code != 404:
            hf_raise_for_status(response)
        return response.status_code == 206


def download_tensors(url: str, prefixes: tuple[str, ...], path: Path, advance: Callback) -> None:
    """Write the tensors whose names start with `prefixes`, byte for byte. `url` must name a commit.

    The file appears only when it is whole. Processes take turns, and each goes on from where the last one stopped.
    """
    from huggingface_hub.utils import WeakFileLock

    header, spans = _plan(url, prefixes)
    size = len(header) + sum(end - start for start, end in spans)
    draft = path.with_name(f".{path.name}.incomplete")
    with WeakFileLock(path.with_name(f".{path.name}.lock")):
        if _progress_of(path, header) == size:
            return
        if not 0 < _progress_of(draft, header) <= size:
            draft.write_bytes(header)
        with draft.open("ab") as file, ThreadPoolExecutor(_AT_ONCE) as pool:
            pieces = list(_pieces(spans, file.tell() - len(header)))
            for first in range(0, len(pieces), _AT_ONCE):
                for data in pool.map(lambda piece: _read(url, piece), pieces[first : first + _AT_ONCE]):
                    file.write(data)
                    advance(file.tell(), size)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _plan(url: str, prefixes: tuple[str, ...]) -> tuple[bytes, list[_Span]]:
    """How the smaller file begins, and the bytes of the large one that follow."""
    length = int.from_bytes(_read(url, (0, _LENGTH_BYTES)), "little")
    if not 0 < length <= _LONGEST_HEADER:
        raise ValueError("its weights are not a safetensors file")
    base = _LENGTH_BYTES + length
    tensors = json.loads(_read(url, (_LENGTH_BYTES, base)))
    kept = {"__metadata__": tensors.pop("__metadata__", {})}
    spans: list[_Span] = []
    written = 0
    for name, tensor in sorted(tensors.items(), key=lambda item: item[1]["data_offsets"]):
        if name.startswith(prefixes):
            start, end = (base + offset for offset in tensor["data_offsets"])
            kept[name] = tensor | {"data_offsets": [written, written + end - start]}
            written += end - start
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    text = json.dumps(kept).encode()
    # Spaces keep the tensors aligned.
    text += b" " * (-len(text) % _LENGTH_BYTES)
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text, spans


def _progress_of(path: Path, header: bytes) -> int:
    """A file's size, if it is the beginning of the one that is wanted."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return file.seek(0, os.SEEK_END) if file.read(len(header)) == header else 0


def _pieces(spans: list[_Span], done: int) -> Iterator[_Span]:
    """What is left of the spans after `done` bytes, in sizes that are cheap to ask for again."""
    for start, end in spans:
        for first in range(start + done, end, _PIECE_BYTES):
            yield first, min(first + _PIECE_BYTES, end)
        done = max(done - (end - start), 0)


def _read(url: str, span: _Span) -> bytes:
    from huggingface_hub.utils import hf_raise_for_status, http_backoff

    response = http_backoff("GET", url, **_request(span))
    hf_raise_for_status(response)
    start, end = span
    sent = response.headers.get("Content-Range", "")
    if not sent.startswith(f"bytes {start}-{end - 1}/") or len(response.content) != end - start:
        raise ValueError("the server sent other bytes than were asked for")
    return response.content


def _request(span: _Span) -> dict[str, Any]:
    from huggingface_hub import constants
    from huggingface_hub.utils import build_hf_headers

    headers = build_hf_headers() | {"Range": f"bytes={span[0]}-{span[1] - 1}", "Accept-Encoding": "identity"}
    return {"headers": headers, "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT, "follow_redirects": True}
