"""Tokens become logits: the interface, and the heads that anyone can train."""

from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import Fusion
from explicitscan.fusion.combinatorial import CombinatorialAttentionFusion
from explicitscan.fusion.concatenation import ConcatenationFusion
from explicitscan.fusion.linear import CorrectionFusion, LinearFusion
from explicitscan.fusion.named import FUSIONS, PAPER_FUSIONS, Architecture, architecture
from explicitscan.fusion.unified import UnifiedAttentionFusion

__all__ = [
    "FUSIONS",
    "PAPER_FUSIONS",
    "Architecture",
    "CombinatorialAttentionFusion",
    "ConcatenationFusion",
    "CorrectionFusion",
    "Features",
    "Fusion",
    "LinearFusion",
    "Tokens",
    "UnifiedAttentionFusion",
    "architecture",
]
