"""BERT, the multilingual text model, read straight from its checkpoint."""

from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn

from explicitscan.hub.backbones import weight_files
from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.mpnet import PostNormLayer
from explicitscan.networks.precision import Compute

_PROJECTIONS = ("self.query", "self.key", "self.value", "output.dense")


class Bert(nn.Module):
    """Gives the states before the first layer and after each, as transformers' `hidden_states` does."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        super().__init__()
        weights = Checkpoint(folder, "bert")
        self.compute, embeddings = compute, weights / "embeddings"
        # The vocabulary is four fifths of the model. It stays in its file, and only the rows in use are read.
        (self._path,) = weight_files(folder)
        self._positions = embeddings["position_embeddings.weight"] + embeddings["token_type_embeddings.weight"][0]
        self.norm = compute.convert(embeddings.norm("LayerNorm", weights.config["layer_norm_eps"]))
        layers = weights.numbered("encoder.layer")
        self.layers = nn.ModuleList(PostNormLayer(x, compute, _PROJECTIONS, "attention.output") for x in layers)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        used, places = ids.cpu().unique(return_inverse=True)
        with safe_open(self._path, "np") as file:
            table = file.get_slice("embeddings.word_embeddings.weight")
            rows = torch.from_numpy(np.concatenate([table[row : row + 1] for row in used.tolist()]))
        x = rows[places] + self._positions[: ids.shape[1]]
        states = [self.norm(x.to(self.compute.device, self.compute.dtype))]
        for layer in self.layers:
            states.append(layer(states[-1], mask[:, None, None].to(torch.bool)))
        return states
