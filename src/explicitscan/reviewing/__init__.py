"""The review page, served on this machine alone, saving straight to the reports on disk."""

from explicitscan.reviewing.server import ReviewServer

__all__ = ["ReviewServer"]
