"""Scores become a timeline and segments."""

from explicitscan.detection.detector import Detector

__all__ = ["Detector"]
