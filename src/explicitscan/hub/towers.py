"""Models whose towers for pictures and for text are used apart, so that each is downloaded only if it is needed."""

import json
from pathlib import Path
from typing import Literal

Tower = Literal["pictures", "text"]

# By `model_type`, how the names of each tower's tensors start. Nothing in a scan uses X-CLIP's text tower.
_TOWERS: dict[str, dict[Tower, tuple[str, ...]]] = {
    "siglip": {"pictures": ("vision_model.",), "text": ("text_model.",)},
    "xclip": {"pictures": ("vision_model.", "visual_projection.", "mit.")},
}


def towers_of(folder: Path) -> dict[Tower, tuple[str, ...]]:
    """The towers of the model that a folder's configuration describes. Most models have none."""
    config = folder / "config.json"
    return _TOWERS.get(json.loads(config.read_bytes()).get("model_type"), {}) if config.exists() else {}


def file_of(folder: Path, tower: Tower) -> Path:
    """A tower is kept in its model's snapshot, so that it is copied, counted and deleted with the rest."""
    return folder / f"model.{tower}.safetensors"


def variant_of(folder: Path, tower: Tower) -> str | None:
    """The `variant` by which transformers finds a tower, if it has a file of its own."""
    return tower if file_of(folder, tower).exists() else None
