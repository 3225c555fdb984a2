"""The folder that holds a saved pipeline: `config.json`, safetensors and a model card."""

import hashlib
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explicitscan.errors import ExplicitScanError, ModelError
from explicitscan.files import StrPath, atomic_path, write_text
from explicitscan.hub.backbones import fetch

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 2
_MARK = "explicitscan_format"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{12}\.safetensors")


class FolderWriter:
    """Writes a folder so that an interrupted save leaves the earlier pipeline whole.

    Weights are named by their content, and the configuration that names them is replaced last.
    """

    def __init__(self, folder: StrPath) -> None:
        self._folder = Path(folder)
        self._written: set[str] = set()
        self._fresh = not (self._folder / "config.json").exists()
        if not self._fresh:
            try:
                _read_config(self._folder)
            except ModelError as error:
                raise ExplicitScanError(f"Won't overwrite {self._folder / 'config.json'}. {error}") from error
        elif (self._folder / "README.md").exists():
            raise ExplicitScanError(f"Won't overwrite {self._folder / 'README.md'}. Save to a folder of its own.")

    def add_weights(self, weights: dict[str, "Tensor"]) -> str:
        """Write tensors, and return their file's name."""
        from safetensors.torch import save

        data = save({name: tensor.detach().cpu().contiguous().clone() for name, tensor in weights.items()})
        name = f"weights-{hashlib.sha256(data).hexdigest()[:12]}.safetensors"
        with atomic_path(self._folder / name) as draft:
            draft.write_bytes(data)
        self._written.add(name)
        return name

    def finish(self, config: dict[str, Any], card: str) -> None:
        write_text(self._folder / "config.json", json.dumps({_MARK: FORMAT_VERSION, **config}, indent=1) + "\n")
        write_text(self._folder / "README.md", card)
        for path in self._folder.iterdir():
            if not self._fresh and _WEIGHTS.fullmatch(path.name) and path.name not in self._written:
                path.unlink()


def open_folder(name: StrPath) -> tuple[Path, dict[str, Any]]:
    """The folder and configuration for a path or a Hub id."""
    folder = Path(name)
    if not folder.is_dir():
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)) or folder.parent.is_dir():
            raise ModelError(f"There is no folder {name}. Pass a saved pipeline's folder, or a Hub id like owner/name.")
        try:
            folder = fetch(name, ["config.json", "weights-*.safetensors"], refresh=True)
        except ModelError:
            folder = fetch(name, ["config.json", "weights-*.safetensors"])
    return folder, _read_config(folder)


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{folder} is not a saved pipeline: its config.json can't be read ({error}).") from error
    if not isinstance(config, dict) or _MARK not in config:
        raise ModelError(f"{folder} is not a saved pipeline: its config.json belongs to something else.")
    if config[_MARK] not in range(1, FORMAT_VERSION + 1):
        raise ModelError(
            f"{folder} has pipeline format {config[_MARK]!r}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade explicitscan."
        )
    return config


def format_of(config: dict[str, Any]) -> int:
    return config[_MARK]


def read_weights(folder: Path, name: str) -> dict[str, "Tensor"]:
    from safetensors import SafetensorError
    from safetensors.torch import load

    try:
        if not _WEIGHTS.fullmatch(name):
            raise ValueError("that is not the name of a weights file")
        return load((folder / name).read_bytes())
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(f"Can't read {name} in {folder}: {error}.") from error
