"""Matrix products in int8. They use torch's private operators, which are checked against float32 before use."""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn

# Without VNNI, pairs of products are summed in 16 bits, which only weights of half the range can't overflow.
_LEVELS = (126, 63)
_TOLERANCE = 0.03
# How many of a layer's inputs are mixed with each other before they are rounded. More gain little, and take longer.
_MIXED = 16
# For so few rows, reading the weights is all the cost, and rounding the inputs gains nothing. The operator for that is
# fast only with bfloat16 inputs, which it widens itself on any CPU.
_FEW_ROWS = {torch.bfloat16: 1, torch.float32: 6}


class Int8Linear(nn.Module):
    """A linear layer with int8 weights and inputs.

    Each input row has its own scale. That needs no calibration data, survives the few huge activations that
    transformers have, and makes a result independent of what else is in the batch.

    With half the range of weights, inputs and weights are both turned by one rotation first. That leaves their
    products as they were, and spreads each outlier thin, which more than makes up for the lost bit.

    Args:
        levels: The largest weight, once rounded. See `usable_levels`.
        stepwise: Whether it often gets only a row or a few. It then keeps a second copy of its weights, for that.
    """

    def __init__(self, weights: Sequence[Tensor], bias: Tensor, levels: int, stepwise: bool) -> None:
        super().__init__()
        rounded = torch.empty(len(bias), weights[0].shape[1], dtype=torch.int8)
        self._narrow_scales = torch.empty_like(bias, dtype=torch.bfloat16 if stepwise else bias.dtype)
        size = math.gcd(rounded.shape[1], _MIXED)
        self._rotation = _hadamard(size) if levels < max(_LEVELS) else None
        start = 0
        # A few rows at a time, since large temporary copies leave holes in the heap that are never given back.
        for rows in (self._turned(rows) for weight in weights for rows in weight.split(128)):
            scales = (_largest(rows) / levels).to(self._narrow_scales.dtype)
            rounded[start : start + len(rows)] = (rows / scales).round_()
            self._narrow_scales[start : start + len(rows)] = scales[:, 0]
            start += len(rows)
        self._scales = self._narrow_scales.float()
        self._zeros = torch.zeros(len(bias), dtype=torch.long)
        self._weight = rounded if stepwise else None
        self._packed = None if stepwise else torch.ops.onednn.qlinear_prepack(rounded, None)
        self._bias = bias

    def forward(self, x: Tensor) -> Tensor:
        shape = x.shape[:-1]
        x = self._turned(x.reshape(-1, x.shape[-1]))
        if self._weight is not None and len(x) <= _FEW_ROWS[x.dtype]:
            y = torch._weight_int8pack_mm(x.bfloat16().contiguous(), self._weight, self._narrow_scales)
            return (y + self._bias).view(*shape, -1)
        if self._packed is None:
            self._packed = torch.ops.onednn.qlinear_prepack(self._weight, None)
        scale = _largest(x) / 126
        # oneDNN is fast only with unsigned inputs. Flipping the top bit adds 128.
        unsigned = (x / scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self._packed, self._scales, self._zeros, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self._bias, y, scale, out=y).view(*shape, -1)

    def _turned(self, rows: Tensor) -> Tensor:
        if self._rotation is None:
            return rows
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation.to(rows.dtype)).view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    """The rotation that gives each input an equal part in each output. `size` is a power of two.

    SciPy has it too, but importing that would add a tenth of a second or more to every start.
    """
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


def _largest(rows: Tensor) -> Tensor:
    # Positive floats sort as their bits do, and integers compare three times faster than bfloat16.
    bits = rows.abs().view(torch.int16 if rows.element_size() == 2 else torch.int32)
    return bits.amax(1, keepdim=True).view(rows.dtype).clamp_(min=1e-6)


@cache
def usable_levels(dtype: torch.dtype) -> int:
    """The most weight levels with which `Int8Linear` agrees with float32 here, or 0 if it doesn't work at all."""
    generator = torch.Generator().manual_seed(0)
    # Values near their largest make any overflow show.
    weight, x = (torch.randn(rows, 128, generator=generator).clamp(-1, 1) for rows in (64, 32))
    bias = torch.randn(64, generator=generator)
    expected = x @ weight.T + bias
    for levels in _LEVELS:
        try:
            layer = Int8Linear([weight], bias.to(dtype), levels, stepwise=True)
            errors = [(layer(x[:n].to(dtype)) - expected[:n]).norm() / expected[:n].norm() for n in (1, len(x))]
        except (AttributeError, RuntimeError, TypeError):
            return 0
        if all(error < _TOLERANCE for error in errors):
            return levels
    return 0
