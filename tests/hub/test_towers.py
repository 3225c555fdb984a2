"""A model with a tower for pictures and one for text is downloaded a tower at a time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
import torch
from safetensors.torch import load
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipModel

from explicitscan import ExplicitScanError, VideoEncoder
from explicitscan.hub import backbones, ranges
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.hub.meter import showing_downloads
from explicitscan.networks.precision import Compute
from explicitscan.networks.siglip import embed_captions
from tests.hub.serving import COMMIT, Hub

NAME = "owner/model"
HEADERS = 20_000


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A tiny SigLIP, most of which is its text tower."""
    folder, size = tmp_path_factory.mktemp("siglip"), {"hidden_size": 64, "intermediate_size": 64}
    size |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    text = size | {"vocab_size": 4000, "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    SiglipModel(SiglipConfig(text_config=text, vision_config=size | {"image_size": 32})).save_pretrained(folder)
    words = Tokenizer(models.WordLevel({"?": 0, "a": 1, "knife": 2}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?").save_pretrained(folder)
    return folder


@pytest.fixture
def hub(published, tmp_path, monkeypatch):
    with Hub({path.name: path.read_bytes() for path in published.iterdir()}) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": server.address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        settings |= {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_IMPLICIT_TOKEN": True, "HF_HUB_DISABLE_XET": True}
        for name, value in settings.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        # Several pieces to a tower, as real ones have.
        monkeypatch.setattr(ranges, "_PIECE_BYTES", 50_001)
        server.tensors = load(server.files["model.safetensors"])
        yield server
        server.shutdown()


def bytes_of(hub, prefix):
    return sum(tensor.nbytes for name, tensor in hub.tensors.items() if name.startswith(prefix))


def has_exactly(hub, prefix):
    """Whether the cache holds the published values of the tensors with a prefix, and no other tensors."""
    weights = Checkpoint(backbones.fetch(NAME, ["config.json"]), "siglip")
    return all(
        torch.equal(weights[name], tensor) if name.startswith(prefix) else name not in weights
        for name, tensor in hub.tensors.items()
    )


def captions(model):
    return embed_captions(str(model), ["A knife"], Compute.choose("cpu", "float32"))


def test_a_scan_fetches_only_the_tower_for_pictures_and_only_once(hub, tmp_path, capfd):
    encoder = VideoEncoder(NAME)
    encoder.build()
    assert 0 < hub.sent - bytes_of(hub, "vision_model") < HEADERS and has_exactly(hub, "vision_model")
    assert encoder.revision == COMMIT and capfd.readouterr() == ("", "")
    hub.requests = 0
    encoder.build()
    assert hub.requests == 0
    cache = huggingface_hub.scan_cache_dir(tmp_path)
    assert not cache.warnings and cache.size_on_disk > bytes_of(hub, "vision_model")


def test_words_add_the_tower_for_text(hub, published):
    VideoEncoder(NAME).build()
    hub.sent = 0
    assert torch.equal(captions(NAME), captions(published))
    assert 0 < hub.sent - bytes_of(hub, "text_model") < HEADERS


def test_after_a_download_neither_tower_needs_the_network(hub):
    VideoEncoder(NAME).download()
    hub.requests = 0
    VideoEncoder(NAME).build()
    captions(NAME)
    assert hub.requests == 0


def test_a_whole_snapshot_is_used_as_it_is(hub):
    folder = backbones.fetch(NAME)
    hub.requests, before = 0, sorted(folder.iterdir())
    VideoEncoder(NAME).download()
    captions(NAME)
    assert hub.requests == 0 and sorted(folder.iterdir()) == before


def test_a_mirror_without_ranges_sends_the_whole_model(hub):
    hub.ranges = False
    VideoEncoder(NAME).build()
    assert has_exactly(hub, "")


def test_an_interrupted_download_shows_nothing_and_goes_on_later(hub):
    hub.allowance = bytes_of(hub, "vision_model") * 0.7
    with pytest.raises(ExplicitScanError, match="Can't download the model"):
        VideoEncoder(NAME).build()
    assert has_exactly(hub, "nothing")
    hub.sent = 0
    VideoEncoder(NAME).build()
    assert has_exactly(hub, "vision_model")


def test_the_wrong_bytes_are_refused(hub):
    hub.shift = 4
    with pytest.raises(ExplicitScanError, match="other bytes"):
        VideoEncoder(NAME).build()


def test_a_damaged_tower_is_fetched_again(hub):
    (tower,) = backbones.fetch(NAME, tower="pictures").glob("*.safetensors")
    tower.write_bytes(tower.read_bytes()[:-9])
    VideoEncoder(NAME).build()
    assert has_exactly(hub, "vision_model")


def test_of_several_that_start_at_once_one_downloads(hub):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: backbones.fetch(NAME, tower="pictures"), range(3)))
    assert hub.sent < bytes_of(hub, "vision_model") + 3 * HEADERS and has_exactly(hub, "vision_model")


@pytest.mark.parametrize("tower", ["pictures", None])
def test_a_download_has_a_bar_if_bars_are_wanted(hub, capfd, tower):
    with showing_downloads(True):
        backbones.fetch(NAME, tower=tower)
        shown = capfd.readouterr().err
        backbones.fetch(NAME, tower=tower)
    assert f"Downloading {NAME}" in shown and "100%" in shown and capfd.readouterr().err == ""
