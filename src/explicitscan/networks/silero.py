"""Silero's voice detector, run in torch from the weights in its package.

Importing that package sets torch to one thread for the whole process. Its ONNX model would need ONNX Runtime, whose
wheels send telemetry unless the whole process opts out.
"""

from functools import cache
from importlib.metadata import distribution

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

State = tuple[Tensor, Tensor] | None


@cache
def _model() -> tuple[dict[str, Tensor], nn.LSTM]:
    weights = load_file(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    memory = nn.LSTM(128, 128, device="meta")
    memory.load_state_dict({k: weights[f"lstm_cell.{k.removesuffix('_l0')}"] for k in memory.state_dict()}, assign=True)
    return weights, memory


@torch.no_grad()
def voice_scores(frames: Tensor, state: State) -> tuple[list[float], State]:
    """The probability of a voice in each of `(frames, 576)` successive samples, and the state to go on from."""
    weights, memory = _model()
    spectrum = F.conv1d(F.pad(frames[:, None], (0, 64), "reflect"), weights["stft_conv.weight"], stride=128)
    x = torch.hypot(*spectrum.chunk(2, 1))
    for number, stride in enumerate((1, 2, 2, 1), 1):
        x = F.conv1d(x, weights[f"conv{number}.weight"], weights[f"conv{number}.bias"], stride, 1).relu()
    x, state = memory(x[..., 0], state)
    return (x.relu() @ weights["final_conv.weight"].flatten() + weights["final_conv.bias"]).sigmoid().tolist(), state
