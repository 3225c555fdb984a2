"""A trained fusion, with what it reads and what its logits mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from explicitscan.encoders.base import hash_weights
from explicitscan.errors import ModelError
from explicitscan.features import Features, Tokens
from explicitscan.features.streams import Stream
from explicitscan.fusion.base import ALL_SCORES, NOTHING, SCORES, Fusion

# Earlier heads' certainty is capped, so that a later one can overturn it.
_SUREST = 8.0
Logits = Mapping[str, Tensor]


@dataclass(frozen=True)
class Output:
    """One of a head's logits.

    Attributes:
        threshold: The score at which a segment opens, at normal sensitivity.
        scale: With `shift`, what makes the logit a probability's.
        calibrated: Whether that was ever fitted to labelled data.
        min_age: What the category does to a rating, if it is a user's.
    """

    name: str
    threshold: float = 0.5
    scale: float = 1.0
    shift: float = 0.0
    calibrated: bool = False
    min_age: int | None = None


@dataclass(frozen=True, eq=False)
class Head:
    """A trained `Fusion` in a pipeline. A later head takes over the categories that it shares with an earlier one.

    Attributes:
        outputs: Its categories, in the order of its logits.
        streams: Each stream that it sees, as described when it was trained. For a stream of scores, the categories.
        window: The length in seconds of the windows that it was trained on, or None if any will do.
        step: The length of the parts that those windows were scored in, if they were divided.
        second_look: If set, it sees only the windows that the earlier heads give at least one of these scores, each
            judged alone and without speech. A stream that only such heads read is computed only there.
        origin: How it was made, for the model card.
    """

    fusion: Fusion
    outputs: tuple[Output, ...]
    streams: Mapping[str, dict[str, Any]]
    window: float | None = None
    step: float | None = None
    second_look: Mapping[str, float] = field(default_factory=dict)
    origin: str = ""

    @cached_property
    def digest(self) -> str:
        """Identifies its weights."""
        return hash_weights(self.fusion.state_dict())

    @property
    def categories(self) -> list[str]:
        return [output.name for output in self.outputs]

    @property
    def thresholds(self) -> dict[str, float]:
        return {output.name: output.threshold for output in self.outputs}

    @property
    def encoded(self) -> list[str]:
        """The streams that it needs from encoders."""
        return [name for name in self.streams if name not in (SCORES, ALL_SCORES)]

    @property
    def builds_on(self) -> set[str]:
        """The categories whose earlier scores it needs."""
        scored = (self.streams[name]["parts"] for name in self.streams if name not in self.encoded)
        return set(self.second_look).union(*scored)

    def show(self, features: Features, earlier: Logits, candidates: Tensor | None = None) -> Features:
        """What its fusion gets. Streams that it wasn't trained on, and windows that aren't candidates, are missing."""
        count, shown = len(features.starts), {}
        for name, dim in self.fusion.dims.items():
            if name not in self.streams:
                shown[name] = Tokens.missing(count, dim)
                continue
            parts = self.streams[name].get("parts", {})
            if name in self.encoded:
                tokens = features[name] if candidates is None else features[name].only(candidates)
            else:
                logits = stack_scores(earlier, parts, count)
                tokens = Tokens(logits[:, None], torch.ones(count, 1, dtype=torch.bool), torch.zeros(count, 1))
            shown[name] = replace(tokens, parts=parts)
        return replace(features, streams=shown)

    def answer(self, features: Features, earlier: Logits, candidates: Tensor | None = None) -> Tensor:
        """`(batch, categories)` calibrated logits.

        Where it has nothing to judge, a head that builds on a category's earlier score leaves it as it was.
        """
        shown, count = self.show(features, earlier, candidates), len(features.starts)
        logits = self.fusion(shown)
        if getattr(logits, "shape", None) != (count, len(self.outputs)):
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise ModelError(
                f"{type(self.fusion).__name__}.forward must return logits of shape {count, len(self.outputs)}, "
                f"not {found}."
            )
        kept = {name: earlier[name] for name in self.builds_on if name in earlier}
        present = [shown[name].present for name in self.encoded] or [logit > NOTHING for logit in kept.values()]
        scale, shift = torch.tensor([(output.scale, output.shift) for output in self.outputs]).T
        fallback = _stack(kept, self.categories, count, NOTHING)
        return torch.where(torch.stack(present).any(0)[:, None], logits.float() * scale + shift, fallback)


def stack_scores(earlier: Logits, names: Iterable[str], count: int) -> Tensor:
    """`(count, categories)`: earlier logits as a head is shown them."""
    return _stack(earlier, names, count, 0.0).clamp(-_SUREST, _SUREST)


def _stack(logits: Logits, names: Iterable[str], count: int, default: float) -> Tensor:
    return torch.stack([logits[name] if name in logits else torch.full((count,), default) for name in names], 1)


def describe_streams(streams: Iterable[Stream], **scores: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A head's `streams`, from the encoded ones and from the categories in `scores` or `all_scores`."""
    parts = {key: {"parts": {name: [i, i + 1] for i, name in enumerate(names)}} for key, names in scores.items()}
    return {stream.name: stream.describe() for stream in streams} | parts
