"""Finding a pretrained model on disk or on the Hugging Face Hub, and loading it without a word."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from explicitscan.errors import ExplicitScanError, ModelError

T = TypeVar("T")

# Data only: no pickles and no code.
_PATTERNS = ("*.json", "model*.safetensors", "*.txt", "*.jinja")
# transformers patches torch while it builds a model, so one model loads at a time.
LOADING = threading.RLock()


def fetch(name: str, patterns: Sequence[str] = _PATTERNS, *, refresh: bool = False) -> Path:
    """The folder that holds a model. A cached copy is used without touching the network, unless `refresh` is set."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

    try:
        folder = snapshot_download(
            name,
            allow_patterns=list(patterns),
            ignore_patterns=["*/*"],
            local_files_only=not refresh,
            tqdm_class=Silent,
        )
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        if not refresh:
            return fetch(name, patterns, refresh=True)
        raise ModelError(
            f"Can't download the model {name}: {_first_line(error)} Check the name and the network. To work offline, "
            "run `explicitscan download` on a connected machine and copy its Hugging Face cache here."
        ) from error
    return Path(folder)


def load(name: str, build: Callable[[Path], T]) -> T:
    """Fetch a model and call `build` on its folder."""
    with LOADING, _quiet():
        return read(name, build)


def read(name: str, build: Callable[[Path], T], patterns: Sequence[str] = _PATTERNS) -> T:
    """Call `build` on a model's folder. If that fails, finish any download that was interrupted and try again."""
    try:
        return build(fetch(name, patterns))
    except ExplicitScanError:
        raise
    except Exception:  # Each missing file fails in its own way.
        folder = fetch(name, patterns, refresh=True)
    try:
        return build(folder)
    except ExplicitScanError:
        raise
    except Exception as error:
        raise ModelError(f"Can't load the model {name} from {folder}: {_first_line(error)}") from error


def read_config(name: str) -> dict[str, Any]:
    """A model's `config.json`, without fetching its weights."""
    return read(name, lambda folder: json.loads((folder / "config.json").read_bytes()), ["config.json"])


def pretrained(model_class: Any, folder: Path) -> Any:
    """A transformers model in float32. Weights that the folder lacks are an error, never random."""
    import torch

    model, found = model_class.from_pretrained(
        folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    if missing := [key for key in found["missing_keys"] if "pooler" not in key]:
        raise ValueError(f"it is not a {type(model).__name__}, since it has no {min(missing)}.")
    return model.eval()


class Lazy(Generic[T]):
    """A value that is built once, on first use, whichever thread comes first."""

    def __init__(self) -> None:
        self._value: list[T] = []

    def get(self, build: Callable[[], T]) -> T:
        if not self._value:
            with LOADING:
                if not self._value:
                    self._value.append(build())
        return self._value[0]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # A copy, such as one in a worker process, loads its own.
        return Lazy, ()


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers reports each load on stderr, and has only process-wide switches. They are put back."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda factory, args, options: factory(*args, **options | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".:") + "."
