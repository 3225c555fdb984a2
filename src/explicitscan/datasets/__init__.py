"""Labelled clips."""

from explicitscan.datasets.dataset import Dataset
from explicitscan.datasets.example import Example

__all__ = ["Dataset", "Example"]
