"""A folder of reports: reading it, an overview of it, and putting exports where players look."""

from explicitscan.library.entries import Entry, read_library
from explicitscan.library.locating import load_with_film
from explicitscan.library.overview import write_overview
from explicitscan.library.placing import Placed, place

__all__ = ["Entry", "Placed", "load_with_film", "place", "read_library", "write_overview"]
