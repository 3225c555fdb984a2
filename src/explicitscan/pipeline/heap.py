"""Giving freed memory back. glibc keeps it for each thread, which over many scans adds up to hundreds of megabytes."""

import ctypes
import sys
import time

# Pages that are needed again cost time, so this is rare.
_EVERY_SECONDS = 10.0
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_last = time.monotonic()


def trim() -> None:
    global _last
    if _malloc_trim and time.monotonic() - _last > _EVERY_SECONDS:
        _last = time.monotonic()
        _malloc_trim(0)
