"""A compact timeline for a notebook."""

from explicitscan.export.templating import charts, fill
from explicitscan.results import ReportData


def to_notebook_html(report: ReportData) -> str:
    return fill("notebook.html", **charts(report))
