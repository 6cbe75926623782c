"""The forms in which a report is handed over."""

from typing import NamedTuple

import msgspec

from sabot.errors import invalid
from sabot.lab.layout import lay_out
from sabot.lab.page import to_html
from sabot.lab.report import PeriodReport
from sabot.lab.sections import Document
from sabot.lab.spreadsheet import to_csv
from sabot.lab.tidy import to_tidy_csv
from sabot.lab.workbook import to_workbook

# The media types, by name.
FORMATS = {
    "json": "application/json",
    "csv": "text/csv",
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Download(NamedTuple):
    name: str
    media_type: str
    content: bytes


def download(report: PeriodReport, form: str, section: str | None = None) -> Download:
    """`section` is only for CSV. Without it, that is the one table of `spreadsheet.py`."""
    document = lay_out(report)
    if form == "json":
        sections = [{"name": each.name, "title": each.title} for each in document.sections]
        content = msgspec.json.encode(msgspec.to_builtins(report) | {"sections": sections}) + b"\n"
    elif form == "csv" and not section:
        content = to_csv(report).encode()
    else:
        return download_document(document, form, section)
    return Download(document.heading.file_name(form), FORMATS[form], content)


def download_document(document: Document, form: str, section: str | None) -> Download:
    if form == "csv":
        sections = {each.name: each for each in document.sections}
        if section is None or section not in sections:
            raise invalid("section", f"must be one that this report has: {', '.join(sections)}")
        content = to_tidy_csv(document, sections[section])
    else:
        content = to_workbook(document) if form == "xlsx" else to_html(document).encode()
    return Download(document.heading.file_name(form, section), FORMATS[form], content)
