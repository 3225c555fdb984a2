"""Choosing the device and the fastest arithmetic that it does well."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from explicitscan.errors import ExplicitScanError, unknown

PRECISIONS = ("auto", "int8", "bfloat16", "float16", "float32")


@dataclass(frozen=True)
class Compute:
    """Where a model runs, its activations' type, and whether its matrix products use int8."""

    device: torch.device
    dtype: torch.dtype
    int8: bool = False

    @classmethod
    def choose(cls, device: str | torch.device | None = None, precision: str = "auto") -> "Compute":
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        device = _device(device)
        if precision not in ("auto", "int8"):
            return cls(device, getattr(torch, precision))
        cpu = torch.cpu.get_capabilities()
        # Without these instructions int8 products saturate and bfloat16 is emulated, so float32 wins.
        int8 = device.type == "cpu" and torch.backends.mkldnn.is_available()
        int8 = int8 and any(cpu.get(name) for name in ("avx512_vnni", "avx_vnni", "amx_int8"))
        if precision == "int8" and not int8:
            raise ExplicitScanError("int8 needs an x86 CPU with VNNI or AMX. Use precision='auto'.")
        if device.type != "cpu":
            return cls(device, torch.float16)
        return cls(device, torch.bfloat16 if cpu.get("avx512_bf16") or cpu.get("amx_bf16") else torch.float32, int8)

    def __str__(self) -> str:
        return f"{self.device.type} {'int8+' * self.int8}{str(self.dtype).removeprefix('torch.')}"

    def linear(self, *layers: nn.Linear) -> nn.Module:
        """One layer that computes the outputs of `layers` side by side."""
        weights = [layer.weight.detach() for layer in layers]
        bias = torch.cat([x.weight.new_zeros(len(x.weight)) if x.bias is None else x.bias.detach() for x in layers])
        if self.int8:
            return Int8Linear(weights, bias.to(self.dtype))
        weight = torch.cat(weights)
        joined = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        joined.weight, joined.bias = (nn.Parameter(x.to(self.device, self.dtype)) for x in (weight, bias))
        return joined

    def convert(self, model: nn.Module) -> nn.Module:
        """Move a model here. Its tensors are copied, so that its checkpoint needn't stay in memory."""
        if self.int8:
            for name, layer in list(model.named_modules()):
                if name and isinstance(layer, nn.Linear):
                    model.set_submodule(name, self.linear(layer))
        for parameter in model.parameters():
            parameter.data = parameter.data.to(self.device, self.dtype, copy=True)
        return model.to(self.device)


def _device(name: str | torch.device | None) -> torch.device:
    if name is None or name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ExplicitScanError(f"Can't use the device {name!r}: {str(error).splitlines()[0]}") from error
    return torch.device(name)


class Int8Linear(nn.Module):
    """A linear layer with int8 weights and inputs.

    Each input row has its own scale. That needs no calibration data, survives the few huge activations that
    transformers have, and makes a result independent of what else is in the batch.
    """

    def __init__(self, weights: Sequence[Tensor], bias: Tensor) -> None:
        super().__init__()
        self._weight = torch.empty(len(bias), weights[0].shape[1], dtype=torch.int8)
        self._narrow_scales = torch.empty_like(bias)
        start = 0
        # A few rows at a time, since large temporary copies leave holes in the heap that are never given back.
        for rows in (rows for weight in weights for rows in weight.split(128)):
            scales = (_largest(rows) / 126).to(bias.dtype)
            self._weight[start : start + len(rows)] = (rows / scales).round_()
            self._narrow_scales[start : start + len(rows)] = scales[:, 0]
            start += len(rows)
        self._scales = self._narrow_scales.float()
        self._zeros = torch.zeros(len(bias), dtype=torch.long)
        self._packed: Tensor | None = None
        self._bias = bias

    def forward(self, x: Tensor) -> Tensor:
        shape = x.shape[:-1]
        x = x.reshape(-1, x.shape[-1])
        if len(x) == 1 and x.dtype == torch.bfloat16:
            # For one row, reading the weights is all the cost, and rounding the input gains nothing.
            y = torch._weight_int8pack_mm(x.contiguous(), self._weight, self._narrow_scales)
            return y.add_(self._bias).view(*shape, -1)
        if self._packed is None:
            self._packed = torch.ops.onednn.qlinear_prepack(self._weight, None)
        scale = _largest(x) / 126
        # oneDNN is fast only with unsigned inputs. Flipping the top bit adds 128.
        unsigned = (x / scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self._packed, self._scales, self._zeros, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self._bias, y, scale, out=y).view(*shape, -1)


def _largest(rows: Tensor) -> Tensor:
    # Positive floats sort as their bits do, and integers compare three times faster than bfloat16.
    bits = rows.abs().view(torch.int16 if rows.element_size() == 2 else torch.int32)
    return bits.amax(1, keepdim=True).view(rows.dtype).clamp_(min=1e-6)
