"""Windows padded into the tensors that a `Fusion` gets."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from explicitscan.encoders.base import Parts
from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.features.encoded import Encoded
from explicitscan.files import StrPath, atomic_path

_MARK = "explicitscan_features"


@dataclass(frozen=True)
class Tokens:
    """One stream of a batch of windows.

    Attributes:
        tokens: `(batch, n, dim)`.
        mask: `(batch, n)`, True where a token is real. All False where the stream is missing.
        times: `(batch, n)`, in seconds from the start of the token's window.
        parts: The names that `part` takes.
    """

    tokens: Tensor
    mask: Tensor
    times: Tensor | None = None
    parts: Parts = field(default_factory=dict)

    @classmethod
    def missing(cls, batch: int, dim: int) -> "Tokens":
        return cls(torch.zeros(batch, 1, dim), torch.zeros(batch, 1, dtype=torch.bool), torch.zeros(batch, 1))

    @property
    def present(self) -> Tensor:
        """`(batch,)`, True where there is any real token."""
        return self.mask.any(1)

    def part(self, name: str) -> "Tokens":
        """A named part of each token, such as the `appearance` or `motion` of `video`."""
        if name not in self.parts:
            raise unknown("part", name, self.parts)
        return Tokens(self.tokens[..., slice(*self.parts[name])], self.mask, self.times)

    def only(self, rows: Tensor) -> "Tokens":
        """The same, but missing from each window for which `rows` is False."""
        return replace(self, tokens=self.tokens * rows[:, None, None], mask=self.mask & rows[:, None])

    def mean(self) -> Tensor:
        """`(batch, dim)`, the mean of the real tokens, or zeros where there are none."""
        mask = self.mask[..., None]
        return self.tokens.masked_fill(~mask, 0).sum(1) / mask.sum(1).clamp(min=1)

    def max(self, floor: float = -30.0) -> Tensor:
        """`(batch, dim)`, the highest value among the real tokens, or `floor` where there are none."""
        return self.tokens.masked_fill(~self.mask[..., None], floor).amax(1)


class _NoSuchStreamError(ExplicitScanError, KeyError):
    __str__ = Exception.__str__


@dataclass(frozen=True, eq=False)
class Features(Mapping[str, Tokens]):
    """Maps each stream's name to its `Tokens`, with one row a window.

    Attributes:
        starts: `(batch,)`, in seconds from the start of the source, as are `ends`.
        clips: `(batch,)`, which clip each row is from. A clip's rows are together and in time order.
        labels: For a dataset, `(batch, categories)`: 1 where the row's clip has that label.
        categories: The columns of `labels`.
    """

    streams: dict[str, Tokens]
    starts: Tensor
    ends: Tensor
    clips: Tensor
    labels: Tensor | None = None
    categories: Sequence[str] = ()

    def __getitem__(self, name: str) -> Tokens:
        if name not in self.streams:
            raise _NoSuchStreamError(
                f"These features hold {', '.join(self.streams)}, and not {name!r}. A Fusion lists any other stream "
                "that it wants in `asks_for`, and `encode` takes `streams`."
            )
        return self.streams[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.streams)

    def __len__(self) -> int:
        return len(self.streams)

    def around(self, values: Tensor, reach: int) -> Tokens:
        """Give each window its neighbours' rows of `(batch, dim)` values, as `2 * reach + 1` tokens in time order.

        The window's own is in the middle. A neighbour past the edge of the clip is masked.
        """
        count = len(self.starts)
        apart = (self.clips[1:] != self.clips[:-1]) | (self.starts[1:] != self.ends[:-1])
        runs = torch.cat([apart.new_zeros(1), apart]).cumsum(0)
        wanted = torch.arange(count)[:, None] + torch.arange(-reach, reach + 1)
        rows = wanted.clamp(0, count - 1)
        mask = (rows == wanted) & (runs[rows] == runs[:, None])
        return Tokens(values[rows] * mask[..., None], mask, (self.starts[rows] - self.starts[:, None]).float() * mask)

    def save(self, path: StrPath) -> None:
        """Write one safetensors file."""
        tensors = {name: getattr(self, name) for name in ("starts", "ends", "clips", "labels")}
        tensors |= {f"{name}.{key}": getattr(x, key) for name, x in self.items() for key in ("tokens", "mask", "times")}
        index = {"parts": {name: x.parts for name, x in self.items()}, "categories": self.categories}
        with atomic_path(path) as draft:
            whole = {name: tensor.contiguous().clone() for name, tensor in tensors.items() if tensor is not None}
            save_file(whole, draft, {_MARK: json.dumps(index)})

    @classmethod
    def load(cls, path: StrPath) -> "Features":
        """Read what `save` wrote."""
        try:
            with safe_open(path, "pt") as file:
                index = json.loads(file.metadata()[_MARK])
                tensors: dict[str, Any] = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            streams = {
                name: Tokens(tensors[f"{name}.tokens"], tensors[f"{name}.mask"], tensors.get(f"{name}.times"), parts)
                for name, parts in index["parts"].items()
            }
            rows = (tensors[name] for name in ("starts", "ends", "clips"))
            return cls(streams, *rows, labels=tensors.get("labels"), categories=tuple(index["categories"]))  # type: ignore[misc]
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ExplicitScanError(f"Can't read features from {path}: {error}.") from error


def collate(clips: Sequence[tuple[Sequence[Encoded], int]], dims: Mapping[str, int]) -> Features:
    """Pad some clips, each as its windows and the sound track to take, into a batch with every stream in `dims`."""
    rows = [(index, window, track) for index, (windows, track) in enumerate(clips) for window in windows]
    streams = {}
    for name, dim in dims.items():
        found = [window.stream(name, track) for _, window, track in rows]
        counts = [len(x.tokens) if x else 0 for x in found]
        if not any(counts):
            streams[name] = Tokens.missing(len(rows), dim)
            continue
        no_tokens, no_times = torch.zeros(0, dim), torch.zeros(0)
        tokens = pad_sequence([x.tokens if x else no_tokens for x in found], batch_first=True).float()
        times = pad_sequence([x.times if x else no_times for x in found], batch_first=True)
        streams[name] = Tokens(tokens, torch.arange(tokens.shape[1]) < torch.tensor(counts)[:, None], times)
    starts, ends = torch.tensor([(window.start, window.end) for _, window, _ in rows], dtype=torch.float64).T
    return Features(streams, starts, ends, torch.tensor([index for index, _, _ in rows]))
