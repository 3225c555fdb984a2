"""The command line: arguments and printing only."""

from explicitscan.cli.main import main

__all__ = ["main"]
