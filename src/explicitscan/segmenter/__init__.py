"""Streams become windows, and window scores become segments."""

from explicitscan.segmenter.segmenter import Segmenter
from explicitscan.segmenter.windows import Window

__all__ = ["Segmenter", "Window"]
