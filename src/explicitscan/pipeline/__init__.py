"""Composes the stages."""

from explicitscan.pipeline.pipeline import Pipeline

__all__ = ["Pipeline"]
