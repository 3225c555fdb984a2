"""A window becomes tokens."""

from explicitscan.encoders.action import ActionEncoder
from explicitscan.encoders.base import Encoder

__all__ = ["ActionEncoder", "Encoder"]
