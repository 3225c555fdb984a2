"""Choosing the device and the fastest arithmetic that it does well."""

import warnings
from dataclasses import dataclass
from functools import cache

import torch
from torch import nn

from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.networks.int8 import Int8Linear, usable_levels
from explicitscan.stopping import check

Device = str | torch.device | None
PRECISIONS = ("auto", "int8", "bfloat16", "float16", "float32")


@dataclass(frozen=True)
class Compute:
    """Where a model runs, its activations' type, and how many levels int8 weights have, if its products use them."""

    device: torch.device
    dtype: torch.dtype
    int8: int = 0
    #: Whether the model writes one token at a time.
    stepwise: bool = False

    @classmethod
    def choose(cls, device: Device = None, precision: str = "auto") -> "Compute":
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        device = _device(device)
        if precision not in ("auto", "int8"):
            return cls(device, getattr(torch, precision))
        cpu = torch.cpu.get_capabilities()
        # Without these instructions, or where oneDNN has been told not to use them, bfloat16 is emulated.
        narrow = (cpu.get("avx512_bf16") or cpu.get("amx_bf16")) and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        dtype = torch.bfloat16 if narrow else torch.float32
        int8 = usable_levels(dtype) if device.type == "cpu" and cpu.get("avx2") else 0
        if precision == "int8" and not int8:
            raise ExplicitScanError("int8 needs an x86 CPU with AVX2, and a torch that runs it. Use precision='auto'.")
        return cls(device, dtype, int8) if device.type == "cpu" else cls(device, torch.float16)

    def __str__(self) -> str:
        products = f"int{self.int8.bit_length() + 1}+" if self.int8 else ""
        return f"{self.device.type} {products}{str(self.dtype).removeprefix('torch.')}"

    def linear(self, *layers: nn.Linear) -> nn.Module:
        """One layer that computes the outputs of `layers` side by side."""
        # Loading outlasts a stopped scan, but not the interpreter.
        check()
        weights = [layer.weight.detach() for layer in layers]
        bias = torch.cat([x.weight.new_zeros(len(x.weight)) if x.bias is None else x.bias.detach() for x in layers])
        if self.int8:
            return Int8Linear(weights, bias.to(self.dtype), self.int8, self.stepwise)
        weight = torch.cat(weights) if len(weights) > 1 else weights[0]
        joined = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        joined.weight, joined.bias = (nn.Parameter(x.to(self.device, self.dtype)) for x in (weight, bias))
        return joined

    def convert(self, model: nn.Module) -> nn.Module:
        """Move a model here. Tensors that need no change stay where they are, which may be in a mapped file."""
        if self.int8:
            for name, layer in list(model.named_modules()):
                if name and isinstance(layer, nn.Linear):
                    model.set_submodule(name, self.linear(layer))
        # One tensor left in a file would keep in memory all the others that were read to be rounded. A table that
        # comes alone has a mapping of its own.
        copy = bool(self.int8) and not isinstance(model, nn.Embedding)
        for parameter in model.parameters():
            parameter.data = parameter.data.to(self.device, self.dtype, copy=copy)
        return model.to(self.device)


def _device(name: Device) -> torch.device:
    if name is None or name == "auto":
        available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        for gpu in filter(available.get, available):
            if not (fault := _fault(gpu)):
                return torch.device(gpu)
            warnings.warn(f"Using the CPU, since this torch can't run on the {gpu} device: {fault}", stacklevel=2)
        return torch.device("cpu")
    if fault := _fault(str(name)):
        raise ExplicitScanError(f"Can't use the device {name!r}: {fault}")
    return torch.device(name)


@cache
def _fault(device: str) -> str | None:
    """Why a device can't be used. A GPU that is too old or too new for this torch holds tensors, but can't compute."""
    x = torch.linspace(-1, 1, 64).view(8, 8)
    try:
        there = x.to(device, torch.float16)
        agrees = torch.allclose((there @ there).softmax(1).float().cpu(), (x @ x).softmax(1), atol=0.01)
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().splitlines()[0]
    return None if agrees else "its results are wrong."
