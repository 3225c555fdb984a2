"""The paper's picture encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.encoders.base import Encoder
from explicitscan.errors import ModelError
from explicitscan.files import atomic_path
from explicitscan.media.base import resize
from explicitscan.networks.precision import Device
from explicitscan.segmenter import Window

_FRAMES, _SLOW_STRIDE, _TOKENS = 32, 4, 8


class SlowFastEncoder(Encoder[Window]):
    """SlowFast R50, trained on Kinetics. It reads 32 frames spread over a window, and gives 8 tokens in time order.

    Args:
        model: `slowfast_r50` for its publisher's checkpoint, a checkpoint's path, or `random` for no pretraining.
        side: The frames' size in pixels.
    """

    default_model = "slowfast_r50"
    batch_size = 1

    def __init__(
        self, model: str | None = None, *, side: int = 256, device: Device = None, precision: str = "float32"
    ) -> None:
        super().__init__(model, device=device, precision=precision)
        self.side = side

    def settings(self) -> dict[str, Any]:
        return {"side": self.side}

    @property
    def dim(self) -> int:
        return 2304

    def build(self) -> nn.Module:
        try:
            from pytorchvideo.models.hub import slowfast
        except ImportError as error:
            raise ModelError("SlowFast needs pytorchvideo. Install explicitscan's `slowfast` extra.") from error
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            network = slowfast.slowfast_r50(pretrained=False)
        if self.model != "random" and self.weights is None:
            network.load_state_dict(self._checkpoint(slowfast.checkpoint_paths))
        # The last two blocks pool everything and classify.
        return network.blocks[:-2].eval().to(self.compute.device, self.compute.dtype)

    def _checkpoint(self, addresses: dict[str, str]) -> dict[str, Tensor]:
        path = Path(self.model)
        try:
            if self.model == self.default_model:
                path = Path(torch.hub.get_dir(), "checkpoints", addresses[self.model].rsplit("/", 1)[1])
                if not path.exists():
                    with atomic_path(path) as draft:
                        torch.hub.download_url_to_file(addresses[self.model], str(draft), progress=False)
            return torch.load(path, map_location="cpu", weights_only=True)["model_state"]
        except Exception as error:  # The network, the disk and the file's format each fail in their own way.
            raise ModelError(
                f"Can't load the model {self.model}: {error.__cause__ or error}. Download "
                f"{addresses[self.default_model]} on a connected machine and save it as {path}."
            ) from error

    def prepare(self, item: Window) -> Tensor:
        picks = np.linspace(0, len(item.frames) - 1, _FRAMES).round().astype(int)
        images = {i: resize(item.frames[i].rgb(), self.side, self.side) for i in set(picks)}
        return torch.from_numpy(np.stack([images[i] for i in picks]))

    def forward(self, prepared: Sequence[Tensor]) -> list[Tensor]:
        fast = torch.stack(list(prepared)).to(self.compute.device).permute(0, 4, 1, 2, 3)
        fast = ((fast / 255 - 0.45) / 0.225).to(self.compute.dtype)
        pathways = [fast[:, :, ::_SLOW_STRIDE], fast]
        for block in self.network:
            pathways = block(pathways)
        return list(torch.cat([F.adaptive_avg_pool1d(x.float().mean((3, 4)), _TOKENS) for x in pathways], 1).mT)
