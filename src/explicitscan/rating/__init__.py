"""Segments get a severity and an age."""

from explicitscan.rating.severity import judge_severity
from explicitscan.rating.systems import SYSTEMS, rate

__all__ = ["SYSTEMS", "judge_severity", "rate"]
