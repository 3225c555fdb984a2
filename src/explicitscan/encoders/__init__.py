"""A window becomes tokens."""

from explicitscan.encoders.base import Encoder

__all__ = ["Encoder"]
