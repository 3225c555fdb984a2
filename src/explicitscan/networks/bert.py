"""BERT, the multilingual text model, read straight from its checkpoint."""

import torch
from torch import Tensor, nn

from explicitscan.hub.checkpoint import Checkpoint
from explicitscan.networks.mpnet import PostNormLayer
from explicitscan.networks.precision import Compute

_PROJECTIONS = ("self.query", "self.key", "self.value", "output.dense")


class Bert(nn.Module):
    """Gives the states before the first layer and after each, as transformers' `hidden_states` does."""

    def __init__(self, weights: Checkpoint, compute: Compute) -> None:
        super().__init__()
        self.compute, embeddings = compute, weights / "embeddings"
        # A vocabulary for fifty languages is four fifths of the model. Left in its file, only the rows in use are read.
        self._words = embeddings["word_embeddings.weight"]
        self._positions = embeddings["position_embeddings.weight"] + embeddings["token_type_embeddings.weight"][0]
        self.norm = compute.convert(embeddings.norm("LayerNorm", weights.config["layer_norm_eps"]))
        layers = weights.numbered("encoder.layer")
        self.layers = nn.ModuleList(PostNormLayer(x, compute, _PROJECTIONS, "attention.output") for x in layers)

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        x = self._words[ids.cpu()] + self._positions[: ids.shape[1]]
        states = [self.norm(x.to(self.compute.device, self.compute.dtype))]
        for layer in self.layers:
            states.append(layer(states[-1], mask[:, None, None].to(torch.bool)))
        return states
