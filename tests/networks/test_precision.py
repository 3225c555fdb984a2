import pytest
import torch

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
    ("features", "expected"),
    [({"avx2": True}, "cpu float32"), ({"avx512_vnni": True}, "+float32"), ({"avx512_bf16": True}, "cpu bfloat16")],
)
def test_the_arithmetic_follows_the_cpu(monkeypatch, features, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(precision, "usable_levels", lambda dtype: 126)
    assert str(Compute.choose("cpu")).endswith(expected)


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
