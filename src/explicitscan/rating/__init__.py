"""Segments get a severity and an age."""

from explicitscan.rating.profanity import Profanity
from explicitscan.rating.severity import judge_severity
from explicitscan.rating.systems import SYSTEMS, rate

__all__ = ["SYSTEMS", "Profanity", "judge_severity", "rate"]
