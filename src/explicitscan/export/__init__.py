"""A report in other programs' formats. Nothing here loads torch."""

from explicitscan.export.formats import FORMATS, export, format_for, render
from explicitscan.export.redaction import redact

__all__ = ["FORMATS", "export", "format_for", "redact", "render"]
