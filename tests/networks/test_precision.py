import pytest
import torch

from benchmarks.speech import TALK
from explicitscan import ExplicitScanError, TextEncoder
from explicitscan.networks import int8, precision
from explicitscan.networks.precision import Compute


@pytest.fixture(autouse=True)
def _unchecked():
    checks = int8.usable_levels, precision._fault
    for check in checks:
        check.cache_clear()
    yield
    for check in checks:
        check.cache_clear()


@pytest.mark.parametrize(
    ("features", "allowed", "levels", "expected"),
    [
        ({}, False, 63, "cpu float32"),
        ({"avx2": True}, False, 63, "cpu int7+float32"),
        ({"avx2": True, "avx512_bf16": True}, True, 126, "cpu int8+bfloat16"),
        ({"avx2": True, "avx512_bf16": True}, False, 63, "cpu int7+float32"),
    ],
)
def test_the_arithmetic_follows_the_cpu(monkeypatch, features, allowed, levels, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: allowed)
    monkeypatch.setattr(precision, "usable_levels", lambda dtype: levels)
    assert str(Compute.choose("cpu")) == expected


needs_int8 = pytest.mark.skipif(not int8.usable_levels(torch.float32), reason="this CPU can't run int8")


@needs_int8
@pytest.mark.parametrize("width", [768, 24, 7])
def test_seven_bit_weights_fit_a_layer_of_any_width(width):
    generator = torch.Generator().manual_seed(0)
    weight, x = (torch.randn(rows, width, generator=generator) for rows in (64, 50))
    found, expected = int8.Int8Linear([weight], torch.zeros(64), 63, stepwise=False)(x), x @ weight.T
    assert (found - expected).norm() / expected.norm() < 0.03


@needs_int8
def test_seven_bit_weights_keep_a_real_model_close_to_float32(monkeypatch):
    monkeypatch.setattr(precision, "usable_levels", lambda dtype: 63)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    exact, rounded = (torch.cat(TextEncoder(device="cpu", precision=x).encode(TALK)) for x in ("float32", "auto"))
    # Without the rotation it is about 0.994.
    assert torch.cosine_similarity(exact, rounded).mean() > 0.998


def gone(*_):
    raise RuntimeError("no such operator")


@pytest.mark.parametrize("operator", [gone, lambda x, *_: torch.zeros(len(x), 64)])
def test_a_private_operator_that_is_gone_or_wrong_is_not_used(monkeypatch, operator):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_vnni": True})
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", operator)
    assert str(TextEncoder(device="cpu").compute) == "cpu float32"
    with pytest.raises(ExplicitScanError, match="int8 needs"):
        TextEncoder(device="cpu", precision="int8")


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a GPU that doesn't work")
def test_a_gpu_that_cant_compute_gives_way_to_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="Using the CPU"):
        assert TextEncoder().compute.device.type == "cpu"
    with pytest.raises(ExplicitScanError, match="Can't use the device 'cuda'"):
        TextEncoder(device="cuda")


def test_an_apple_gpu_is_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(precision, "_fault", lambda device: None)
    assert str(TextEncoder().compute) == "mps float16"
