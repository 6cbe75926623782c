"""The forms in which a period's report is handed over."""

from collections.abc import Callable

import msgspec

from sabot.lab.page import to_html
from sabot.lab.report import PeriodReport
from sabot.lab.spreadsheet import to_csv

# By name: the media type, and how to write it.
FORMATS: dict[str, tuple[str, Callable[[PeriodReport], bytes]]] = {
    "json": ("application/json", lambda report: msgspec.json.encode(report) + b"\n"),
    "csv": ("text/csv", lambda report: to_csv(report).encode()),
    "html": ("text/html", lambda report: to_html(report).encode()),
}
