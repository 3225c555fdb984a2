"""Tokens become logits."""

from explicitscan.fusion.base import Features, Fusion, Tokens
from explicitscan.fusion.combinatorial import CombinatorialAttentionFusion
from explicitscan.fusion.concatenation import ConcatenationFusion
from explicitscan.fusion.head import Head
from explicitscan.fusion.linear import LinearFusion
from explicitscan.fusion.unified import UnifiedAttentionFusion

#: The paper's three fusions, by name.
PAPER_FUSIONS: dict[str, type[Fusion]] = {
    "concatenation": ConcatenationFusion,
    "unified": UnifiedAttentionFusion,
    "combinatorial": CombinatorialAttentionFusion,
}

__all__ = [
    "PAPER_FUSIONS",
    "CombinatorialAttentionFusion",
    "ConcatenationFusion",
    "Features",
    "Fusion",
    "Head",
    "LinearFusion",
    "Tokens",
    "UnifiedAttentionFusion",
]
