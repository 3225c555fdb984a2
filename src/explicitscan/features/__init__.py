"""Windows become named streams of timed tokens."""

from explicitscan.features.batch import Features, Tokens

__all__ = ["Features", "Tokens"]
