"""A reviewer's decisions: taking them, applying them to a report, and carrying them over to a rescan."""

from explicitscan.verdicts.applying import apply, contradiction, rerate
from explicitscan.verdicts.drafting import Draft
from explicitscan.verdicts.matching import carry_over

__all__ = ["Draft", "apply", "carry_over", "contradiction", "rerate"]
