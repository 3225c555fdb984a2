"""A window becomes tokens."""

from explicitscan.encoders.action import ActionEncoder
from explicitscan.encoders.base import Encoder
from explicitscan.encoders.flames import FlameEncoder

__all__ = ["ActionEncoder", "Encoder", "FlameEncoder"]
