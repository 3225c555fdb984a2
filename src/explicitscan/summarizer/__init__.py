"""Flagged segments get words."""

from explicitscan.summarizer.captioning import GitSummarizer, Summarizer
from explicitscan.summarizer.chunks import ChunkedSummarizer

__all__ = ["ChunkedSummarizer", "GitSummarizer", "Summarizer"]
