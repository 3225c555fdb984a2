import json
import re
from fnmatch import fnmatch
from pathlib import Path
from unittest import mock

import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import save

from explicitscan import AudioEncoder, ExplicitScanError, Summarizer, TextEncoder, Transcriber, VideoEncoder
from explicitscan.hub import backbones
from explicitscan.hub.checkpoint import Checkpoint

COMMIT = "c0ffee00" * 5
CONFIG = {"config.json": b'{"model_type": "toy"}'}


def weights(**values):
    return save({name: torch.tensor([value]) for name, value in values.items()})


def index(**shards):
    return json.dumps({"weight_map": shards}).encode()


@pytest.fixture
def hub(tmp_path):
    """A Hub that serves `hub.files` into the snapshot folder `hub.folder`."""

    def download(name, *, allow_patterns, local_files_only, **_):
        wanted = [file for file in served.files if any(fnmatch(file, pattern) for pattern in allow_patterns)]
        if local_files_only and not all((served.folder / file).exists() for file in wanted):
            raise FileNotFoundError(name)
        served.folder.mkdir(exist_ok=True)
        for file in wanted:
            (served.folder / file).write_bytes(served.files[file])
        return str(served.folder)

    with mock.patch("huggingface_hub.snapshot_download", side_effect=download) as served:
        served.files, served.folder = CONFIG | {"model.safetensors": weights(a=1.0)}, tmp_path / COMMIT
        yield served


@pytest.mark.parametrize("stage", [VideoEncoder, AudioEncoder, Transcriber, TextEncoder, Summarizer])
def test_each_default_model_is_fetched_at_its_pinned_commit(hub, stage):
    name = stage().model
    commit = backbones.revision(name)
    assert re.fullmatch("[0-9a-f]{40}", commit)
    hub.assert_not_called()
    backbones.fetch(name)
    assert {call.kwargs["revision"] for call in hub.call_args_list} == {commit}


def test_another_models_revision_costs_only_its_configuration(hub, tmp_path):
    assert backbones.revision("owner/model") == COMMIT
    assert [path.name for path in hub.folder.iterdir()] == ["config.json"]
    assert backbones.revision(str(tmp_path)) is None


@pytest.mark.parametrize(
    "loaded",
    [
        {"model.safetensors": weights(a=1.0, b=2.0)},
        {
            "model.safetensors.index.json": index(a="model-1-of-2.safetensors", b="model-2-of-2.safetensors"),
            "model-1-of-2.safetensors": weights(a=1.0),
            "model-2-of-2.safetensors": weights(b=2.0),
        },
    ],
    ids=["single", "sharded"],
)
def test_only_the_weights_that_are_loaded_are_fetched_and_read(hub, loaded):
    spare = "model.fp32-00001-of-00002.safetensors"
    hub.files = CONFIG | loaded | {spare: weights(a=9.0, c=9.0)}
    folder = backbones.fetch("owner/model")
    assert {path.name for path in folder.iterdir()} == {*CONFIG, *loaded}
    (folder / spare).write_bytes(hub.files[spare])
    checkpoint = Checkpoint(folder, "toy")
    assert (checkpoint["a"].item(), checkpoint["b"].item(), "c" in checkpoint) == (1, 2, False)


def test_an_index_cant_name_a_pickle(hub):
    hub.files = CONFIG | {"model.safetensors.index.json": index(a="model.bin"), "model.bin": b""}
    with pytest.raises(ExplicitScanError, match=r"its index names model\.bin"):
        backbones.fetch("owner/model")
    assert not (hub.folder / "model.bin").exists()


def test_a_gated_model_says_what_to_do(hub):
    hub.side_effect = GatedRepoError("401 Client Error.", response=mock.MagicMock())
    with pytest.raises(ExplicitScanError, match=r"gated\. Accept its terms at .*/owner/model, then log in"):
        backbones.read_config("owner/model")


def push(pipe, files):
    """Publish to a repository that holds `files`, and return the upload's arguments."""
    with mock.patch("huggingface_hub.HfApi", autospec=True) as api:
        api().create_repo.return_value.repo_id = "owner/name"
        api().repo_info.return_value.sha = COMMIT
        api().list_repo_files.return_value = [".gitattributes", *files]
        api().hf_hub_download.side_effect = lambda _, name, local_dir, **__: Path(local_dir, name).write_bytes(
            files[name]
        )
        try:
            pipe.push_to_hub("owner/name")
        except ExplicitScanError:
            api().upload_folder.assert_not_called()
            raise
        return api().upload_folder.call_args.kwargs


@pytest.mark.parametrize("files", [CONFIG, {"README.md": b"mine"}, {"config.json": b"{", "README.md": b"mine"}])
def test_publishing_never_overwrites_something_else(pipe, files):
    with pytest.raises(ExplicitScanError, match=f"Won't overwrite {' and '.join(files)} in owner/name"):
        push(pipe, files)


def test_publishing_replaces_only_an_earlier_pipeline(default_pipe, tmp_path):
    pipe = default_pipe
    assert push(pipe, {"weights-mine.safetensors": b""})["delete_patterns"] is None
    pipe.save_pretrained(tmp_path / "saved")
    earlier = {path.name: path.read_bytes() for path in (tmp_path / "saved").iterdir()}
    upload = push(pipe, earlier)
    assert upload["parent_commit"] == COMMIT
    deleted = {name for name in [*earlier, "weights-mine.safetensors"] if fnmatch(name, upload["delete_patterns"])}
    assert deleted == earlier.keys() - {"config.json", "README.md"} != set()
