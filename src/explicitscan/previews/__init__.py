"""Showing any film in a browser."""

from explicitscan.previews.clips import write_preview
from explicitscan.previews.jumping import frame_near
from explicitscan.previews.playability import browser_types

__all__ = ["browser_types", "frame_near", "write_preview"]
