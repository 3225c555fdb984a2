"""Reading a model's layers one at a time, straight from its safetensors files.

Importing transformers takes longer than scanning a short clip, and it holds a whole model in float32 while it loads.
"""

import copy
import json
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import safe_open
from torch import Tensor, nn

from explicitscan.hub.backbones import weight_files

Layer = TypeVar("Layer", bound=nn.Module)


class Checkpoint:
    """A model in transformers' format. `checkpoint / "encoder"` is the part whose names start with that."""

    def __init__(self, folder: Path, *model_types: str) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        if self.config.get("model_type") not in model_types:
            raise ValueError(f"it is a {self.config.get('model_type')} model, not {' or '.join(model_types)}")
        self._files = {name: path for path in weight_files(folder) for name in safe_open(path, "pt").keys()}  # noqa: SIM118
        self._prefix = ""

    def __truediv__(self, name: str) -> "Checkpoint":
        part = copy.copy(self)
        part._prefix = f"{self._prefix}{name}."
        return part

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._files

    def __getitem__(self, name: str) -> Tensor:
        return self._mapped(name).to(torch.float32, copy=True)

    def _mapped(self, name: str) -> Tensor:
        """A tensor with a mapping of its own. A shared one would hold on to every page that has been read."""
        if name not in self:
            raise ValueError(f"it has no safetensors weights named {self._prefix}{name}")
        with safe_open(self._files[self._prefix + name], "pt") as file:
            return file.get_tensor(self._prefix + name)

    def numbered(self, name: str) -> list["Checkpoint"]:
        """The parts `name.0`, `name.1` and so on."""
        start = f"{self._prefix}{name}."
        numbers = {int(key[len(start) :].split(".")[0]) for key in self._files if key.startswith(start)}
        return [self / f"{name}.{number}" for number in range(max(numbers, default=0) + 1)]

    def linear(self, name: str) -> nn.Linear:
        return self._fill(nn.Linear(1, 1, f"{name}.bias" in self, "meta"), name)

    def norm(self, name: str, epsilon: float) -> nn.LayerNorm:
        return self._fill(nn.LayerNorm(len(self[f"{name}.weight"]), epsilon, device="meta"), name)

    def embedding(self, name: str) -> nn.Embedding:
        # Few of a table's rows are ever looked up, so it stays in its file.
        return nn.Embedding.from_pretrained(self._mapped(f"{name}.weight").float(), freeze=False)

    def convolution(self, name: str, stride: int, padding: int = 0) -> nn.Module:
        outputs, inputs, *kernel = self._mapped(f"{name}.weight").shape
        kind = nn.Conv1d if len(kernel) == 1 else nn.Conv2d
        return self._fill(
            kind(inputs, outputs, kernel[0], stride, padding, bias=f"{name}.bias" in self, device=torch.device("meta")),
            name,
        )

    def _fill(self, layer: Layer, name: str) -> Layer:
        for key, _ in list(layer.named_parameters()):
            setattr(layer, key, nn.Parameter(self[f"{name}.{key}"]))
        return layer
