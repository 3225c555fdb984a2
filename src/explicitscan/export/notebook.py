"""A compact timeline for a notebook."""

from explicitscan.export.templating import fill
from explicitscan.report import Report


def to_notebook_html(report: Report) -> str:
    return fill("notebook.html", report)
