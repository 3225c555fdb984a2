"""What a `fusion` argument means: an architecture, as a class or by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from explicitscan.errors import ExplicitScanError, unknown
from explicitscan.fusion.base import Fusion
from explicitscan.fusion.combinatorial import CombinatorialAttentionFusion
from explicitscan.fusion.concatenation import ConcatenationFusion
from explicitscan.fusion.linear import CorrectionFusion, LinearFusion
from explicitscan.fusion.unified import UnifiedAttentionFusion

#: The paper's three fusions, by name.
PAPER_FUSIONS: dict[str, type[Fusion]] = {
    "concatenation": ConcatenationFusion,
    "unified": UnifiedAttentionFusion,
    "combinatorial": CombinatorialAttentionFusion,
}
FUSIONS: dict[str, type[Fusion]] = PAPER_FUSIONS | {"linear": LinearFusion, "correction": CorrectionFusion}

#: A name in `FUSIONS`, a `Fusion` subclass, or anything that makes one from `dims` and `num_categories`.
Architecture = str | Callable[..., Fusion]


def architecture(fusion: Architecture) -> Callable[..., Fusion]:
    """What makes the head."""
    if isinstance(fusion, str):
        if fusion not in FUSIONS:
            raise unknown("fusion", fusion, FUSIONS)
        return FUSIONS[fusion]
    if isinstance(fusion, Fusion):
        raise ExplicitScanError(f"Pass the class {type(fusion).__name__} as fusion, not an instance of it.")
    if not callable(fusion):
        raise ExplicitScanError(f"fusion must be a Fusion subclass or one of {', '.join(FUSIONS)}, not {fusion!r}.")
    return fusion


def class_of(fusion: Architecture) -> Any:
    """The class behind a name or a `functools.partial`. A plain function stands for itself."""
    maker = architecture(fusion)
    return class_of(maker.func) if isinstance(maker, partial) else maker
