"""Flagged segments get words."""

from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.summarizer.describing import describe
from explicitscan.summarizer.git import GitSummarizer
from explicitscan.summarizer.smolvlm import Summarizer

__all__ = ["ChunkedSummarizer", "GitSummarizer", "Summarizer", "describe"]
