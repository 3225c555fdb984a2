"""What the shipped heads' recipes share: making a head, and fitting a few weights on all the data at once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from explicitscan import Fusion
from explicitscan.scoring import Head, Output
from explicitscan.scoring.head import describe_streams
from explicitscan.scoring.scorer import Batch
from recipes.material import STEP, Material, Sample

#: The arguments of `Captions.fill`.
Bank = tuple[Tensor, list[list[int]], list[list[int]]]


def dims(material: Material, *streams: str) -> dict[str, int]:
    return {name: material.pipe.streams[name].dim for name in streams}


def head_of(material: Material, fusion: Fusion, names: Sequence[str], origin: str, **scores: Sequence[str]) -> Head:
    """A head that reads every stream in its fusion's `dims`."""
    streams = describe_streams(material.extractor.select(set(fusion.dims) - set(scores)), **scores)
    return Head(fusion.eval(), tuple(map(Output, names)), streams, material.pipe.segmenter.window, STEP, origin=origin)


def bank(embeddings: Mapping[str, Tensor], groups: Sequence[Sequence[Sequence[str]]]) -> Bank:
    """From each category's captions for it and against it."""
    texts = sorted({text for pair in groups for group in pair for text in group})
    shows, against = ([[texts.index(text) for text in pair[side]] for pair in groups] for side in (0, 1))
    return torch.stack([embeddings[text] for text in texts]), shows, against


def source_weights(samples: Sequence[Sample], batch: Batch, category: str, shares: Mapping[str, float]) -> Tensor:
    """A weight for each row, such that a source's rows with a category, and those without, each add up to its share."""
    kinds = [(samples[i].row.source, samples[i].row.label == category) for i in batch.sources.tolist()]
    counts = Counter(kinds)
    return torch.tensor([shares.get(source, 0.0) / counts[source, positive] for source, positive in kinds])


def regress(inputs: Tensor, truth: Tensor, weights: Tensor, stiffness: float | Tensor) -> tuple[Tensor, Tensor]:
    """The weights and bias of a logistic regression, in which the true rows and the false ones weigh the same."""
    inputs, truth, weights = (x[weights > 0] for x in (inputs, truth, weights))
    weights = weights / torch.where(truth, weights[truth].sum(), weights[~truth].sum()) / 2
    slope, bias = (torch.zeros(shape, requires_grad=True) for shape in (inputs.shape[1:], ()))

    def loss() -> Tensor:
        misfit = F.binary_cross_entropy_with_logits(inputs @ slope + bias, truth.float(), weights, reduction="sum")
        return misfit + (stiffness * slope**2).sum()

    solve([slope, bias], loss)
    return slope.detach(), bias.detach()


def solve(parameters: Iterable[Tensor], loss: Callable[[], Tensor], steps: int = 60) -> None:
    """Minimise a loss in place."""
    optimizer = torch.optim.LBFGS(list(parameters), max_iter=steps, history_size=20, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        (value := loss()).backward()
        return value.detach()

    optimizer.step(evaluate)
