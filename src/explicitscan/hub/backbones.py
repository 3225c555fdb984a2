"""Finding a pretrained model on disk or on the Hugging Face Hub, and loading it without a word."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from explicitscan.errors import ExplicitScanError, ModelError
from explicitscan.hub import ranges
from explicitscan.hub.meter import downloading, relay_to
from explicitscan.hub.towers import Tower, file_of, towers_of
from explicitscan.progress import reporting
from explicitscan.threads import unstoppable

T = TypeVar("T")

# A publisher can change a model under its name, and the heads were trained on these.
_PINNED = {
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    "openai/whisper-medium": "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
    "distilbert/distilbert-base-uncased": "12040accade4e8a0f71eabdb258fecc2e7e948be",
    "microsoft/xclip-base-patch32": "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
}
_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_ANY_WEIGHTS = "model*.safetensors"
# Data only: no pickles and no code.
_DESCRIPTIONS = ("*.json", "*.txt", "*.jinja")
_PATTERNS = (*_DESCRIPTIONS, _WEIGHTS)
# transformers patches torch while it builds a model, so one model loads at a time.
LOADING = threading.RLock()


def fetch(name: str, patterns: Sequence[str] = _PATTERNS, *, refresh: bool = False, tower: Tower | None = None) -> Path:
    """The folder that holds a model. A cached copy is used without touching the network, unless `refresh` is set.

    Args:
        tower: If the model has such a tower, the rest of its weights may be left out.
    """
    if Path(name).is_dir():
        return Path(name)
    try:
        if tower and _WEIGHTS in patterns and (folder := _tower_alone(name, tower, refresh)):
            return folder
        folder = _snapshot(name, patterns, refresh)
        if _WEIGHTS in patterns and not (folder / _WEIGHTS).exists():
            # Only now is it known which shards are loaded. A repository may hold other precisions beside them.
            folder = _snapshot(name, [*patterns, *(_shards(folder) or [_ANY_WEIGHTS])], refresh)
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        if not refresh:
            return fetch(name, patterns, refresh=True, tower=tower)
        raise ModelError(f"Can't download the model {name}: {_why_refused(name, error)}") from error
    return folder


def fetch_towers(name: str) -> None:
    """Fetch each of a model's towers that is ever used, even those that its stage doesn't load."""
    for tower in towers_of(fetch(name, ["config.json"])):
        fetch(name, tower=tower)


def revision(name: str) -> str | None:
    """The Hub commit that a model is loaded from, or None for a folder.

    A default model's is known without the network. For any other, at most `config.json` is fetched.
    """
    if Path(name).is_dir():
        return None
    # The cache names each snapshot's folder after its commit.
    return _split(name)[1] or fetch(name, ["config.json"]).name


def at_revision(name: str, commit: str | None) -> str:
    """The name that fetches one commit of a model: `owner/model@commit`, unless that is the pinned one."""
    repository, usual = _split(name)
    return name if commit in (None, usual) else f"{repository}@{commit}"


def without_revision(name: str) -> str:
    return _split(name)[0]


def _split(name: str) -> tuple[str, str | None]:
    """A Hub id, and the commit that it names or is pinned to."""
    named = re.fullmatch(r"([\w./-]+)@([0-9a-f]{40})", name)
    return (named[1], named[2]) if named else (name, _PINNED.get(name))


def weight_files(folder: Path) -> list[Path]:
    """The files that hold a model's weights. Like transformers, it prefers the single file to an index's shards."""
    if (folder / _WEIGHTS).exists():
        return [folder / _WEIGHTS]
    return [folder / name for name in _shards(folder)] or sorted(folder.glob(_ANY_WEIGHTS))


def load(name: str, build: Callable[[Path], T], tower: Tower | None = None) -> T:
    """Fetch a model, whole unless a tower is named, and call a `build` that uses transformers on its folder."""
    with LOADING, _quiet():
        return read(name, build, tower=tower)


def read(
    name: str, build: Callable[[Path], T], patterns: Sequence[str] = _PATTERNS, tower: Tower | None = "pictures"
) -> T:
    """Call `build` on a model's folder. If that fails, finish any download that was interrupted and try again.

    Of a model with towers, a scan reads only the one for pictures.
    """
    try:
        return build(fetch(name, patterns, tower=tower))
    except ExplicitScanError:
        raise
    except Exception:  # Each missing file fails in its own way.
        folder = fetch(name, patterns, refresh=True, tower=tower)
    try:
        return build(folder)
    except ExplicitScanError:
        raise
    except Exception as error:
        raise ModelError(f"Can't load the model {name} from {folder}: {_first_line(error)}") from error


def read_config(name: str) -> dict[str, Any]:
    """A model's `config.json`, without fetching its weights."""
    return read(name, lambda folder: json.loads((folder / "config.json").read_bytes()), ["config.json"])


def pretrained(model_class: Any, folder: Path, **options: Any) -> Any:
    """A transformers model in float32. Weights that the folder lacks are an error, never random."""
    import torch

    model, found = model_class.from_pretrained(
        folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, output_loading_info=True, **options
    )
    if missing := [key for key in found["missing_keys"] if "pooler" not in key]:
        raise ValueError(f"it is not a {type(model).__name__}, since it has no {min(missing)}.")
    return model.eval()


class Lazy(Generic[T]):
    """A value that is built once, on first use, whichever thread comes first."""

    def __init__(self) -> None:
        self._value: list[T] = []

    def get(self, build: Callable[[], T]) -> T:
        return self._value[0] if self._value else unstoppable(lambda: self._build(build))

    def _build(self, build: Callable[[], T]) -> T:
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


def _snapshot(name: str, patterns: Sequence[str], refresh: bool) -> Path:
    from huggingface_hub import snapshot_download

    repository, commit = _split(name)
    # The other files are too small to wait for.
    weighty = refresh and any(pattern.endswith(".safetensors") for pattern in patterns)
    with downloading(repository) if weighty else reporting(False, repository) as advance:
        folder = snapshot_download(
            repository,
            revision=commit,
            allow_patterns=list(patterns),
            ignore_patterns=["*/*"],
            local_files_only=not refresh,
            tqdm_class=relay_to(advance),
        )
    return Path(folder)


def _tower_alone(name: str, tower: Tower, refresh: bool) -> Path | None:
    """The snapshot with one tower's weights in it, or None if the whole model is there already or must be fetched."""
    from huggingface_hub import hf_hub_url

    folder = _snapshot(name, ["config.json"], refresh)
    prefixes = towers_of(folder).get(tower)
    if not prefixes or (folder / _WEIGHTS).exists() or _shards(folder):
        return None
    repository, path = without_revision(name), file_of(folder, tower)
    if tower == "text":
        # Its tokenizer. The commit is named, since a branch may have moved by now.
        _snapshot(f"{repository}@{folder.name}", _DESCRIPTIONS, refresh)
    if refresh:
        url = hf_hub_url(repository, _WEIGHTS, revision=folder.name)
        if not ranges.serves_ranges(url):
            return None
        with downloading(f"{repository} ({tower})") as advance:
            ranges.download_tensors(url, prefixes, path, advance)
    elif not path.exists():
        raise FileNotFoundError(path)
    return folder


def _shards(folder: Path) -> list[str]:
    """The files that a sharded model's index names."""
    if not (folder / _INDEX).exists():
        return []
    names = sorted(set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values()))
    if strays := [name for name in names if Path(name).name != name or not name.endswith(".safetensors")]:
        raise ValueError(f"its index names {strays[0]}, which is not a safetensors file beside it")
    return names


def _why_refused(name: str, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    log_in = "log in with `hf auth login` or set HF_TOKEN."
    causes = (error, error.__cause__)
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return f"it is gated. Accept its terms at https://huggingface.co/{name}, then {log_in}"
    if any(isinstance(cause, RepositoryNotFoundError) for cause in causes):
        return f"the Hub has no such model. Check the name. If the model is private, {log_in}"
    return (
        f"{_first_line(error)} Check the name and the network. To work offline, "
        "run `explicitscan download` on a connected machine and copy its Hugging Face cache here."
    )


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".:") + "."
