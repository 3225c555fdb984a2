"""A compact timeline for a notebook."""

from explicitscan.export.templating import fill
from explicitscan.results import ReportData


def to_notebook_html(report: ReportData) -> str:
    return fill("notebook.html", report)
