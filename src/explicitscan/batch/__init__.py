"""Scanning many files, on one machine or a cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explicitscan.batch.jobs import Result
    from explicitscan.batch.local import scan_many

__all__ = ["Result", "scan_many"]


def __getattr__(name: str) -> Any:
    # The decoder's process imports this package, and must start without torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'jobs' if name == 'Result' else 'local'}"), name)
