"""Flagged segments get words."""

from explicitscan.summarizer.captioning import GitSummarizer, Summarizer
from explicitscan.summarizer.chunks import ChunkedSummarizer
from explicitscan.summarizer.describing import describe

__all__ = ["ChunkedSummarizer", "GitSummarizer", "Summarizer", "describe"]
