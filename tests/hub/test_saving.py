import json
import shutil
from unittest import mock

import pytest

from explicitscan import ExplicitScanError, Pipeline, VideoEncoder
from explicitscan.training import Settings, finetune
from tests import toy

pytestmark = pytest.mark.filterwarnings("ignore:Too few clips")


@pytest.fixture
def tuned(pipe, dataset):
    return finetune(pipe, dataset, fusion=toy.MeanFusion, settings=Settings(learning_rate=0.2, epochs=3))


def load(name, **options):
    return Pipeline.from_pretrained(name, **{"fusion": [toy.Rules, toy.MeanFusion]} | toy.stages() | options)


def test_a_saved_pipeline_gives_the_same_report(tuned, film, tmp_path):
    tuned.save_pretrained(tmp_path)
    assert load(tmp_path).scan(film) == tuned.scan(film)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".md"}
    assert "swimming" in (tmp_path / "README.md").read_text()


def test_what_is_missing_or_wrong_is_named(tuned, tmp_path):
    tuned.save_pretrained(tmp_path)
    with pytest.raises(ExplicitScanError, match="pass fusion=MeanFusion"):
        load(tmp_path, fusion=toy.Rules)
    with pytest.raises(ExplicitScanError, match="needs the video encoder"):
        load(tmp_path, video_encoder=VideoEncoder())
    with pytest.raises(ExplicitScanError, match="no folder"):
        load(tmp_path / "gone")
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"explicitscan_format": 3}))
    with pytest.raises(ExplicitScanError, match="Upgrade"):
        load(tmp_path)


def test_a_head_gets_the_very_revision_that_it_was_trained_on(default_pipe, tmp_path):
    default_pipe.save_pretrained(tmp_path)
    config, pinned = tmp_path / "config.json", default_pipe.video_encoder.revision
    config.write_text(config.read_text().replace(pinned, "a" * 40))
    with mock.patch("huggingface_hub.snapshot_download", side_effect=ConnectionError) as download:
        encoder = Pipeline.from_pretrained(tmp_path).video_encoder
        with pytest.raises(ExplicitScanError):
            encoder.build()
    assert download.call_args.kwargs["revision"] == "a" * 40
    with pytest.raises(ExplicitScanError, match=f"needs the video encoder.*{'a' * 40}.*{pinned}"):
        Pipeline.from_pretrained(tmp_path, video_encoder=VideoEncoder())


def test_saving_never_overwrites_something_else(pipe, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(ExplicitScanError, match="Won't overwrite"):
        pipe.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_publishing_and_loading_by_hub_id(tuned, tmp_path):
    with mock.patch("huggingface_hub.HfApi", autospec=True) as api:
        api().upload_folder.side_effect = lambda folder_path, **_: shutil.copytree(folder_path, tmp_path / "hub")
        tuned.push_to_hub("owner/head")
    api().create_repo.assert_called_once_with("owner/head", private=True, exist_ok=True)
    with mock.patch("huggingface_hub.snapshot_download", return_value=str(tmp_path / "hub")):
        assert load("owner/head").fingerprint() == tuned.fingerprint()


def test_a_model_that_cant_be_downloaded_is_named(film):
    encoder = VideoEncoder("owner/model")
    with (
        mock.patch("huggingface_hub.snapshot_download", side_effect=ConnectionError("offline")),
        pytest.raises(ExplicitScanError, match=r"Can't download the model owner/model.*explicitscan download"),
    ):
        encoder.build()
