"""One section as a CSV table: one line of names, and then one row for each of its rows."""

import csv
import io
import re

from sabot.lab.sections import Cells, Column, Document, Section

_FORMULA = re.compile('(^|[;,])(["\\s]*[-=+@\uff1d\uff0b\uff0d\uff20])')
_HEADING = ("report", "operator", "scope", "period_from", "period_to", "time_zone", "signer", "made_at")


def as_plain_text(value: str) -> str:
    """Prevent formula injection: put an apostrophe before a formula sign wherever a cell could start."""
    return _FORMULA.sub(r"\1'\2", "".join(each if each.isprintable() else " " for each in value))


def to_tidy_csv(document: Document, section: Section) -> bytes:
    """Each row ends with the heading and any warning. An empty section has one row, whose `note` says why."""
    section, output = document.with_offsets(section), io.StringIO()
    warnings = [note for note, is_warning in document.notes if is_warning]
    note = " ".join(warnings if section.rows else [section.if_empty, *warnings])
    ending = [*(as_plain_text(value) for _, value in document.heading.lines()), as_plain_text(note)]
    writer = csv.writer(output)
    writer.writerow([*(column.name for column in section.columns), *_HEADING, "note"])
    for row in section.rows or [{}]:
        writer.writerow([*(_cell(document, column, row) for column in section.columns), *ending])
    # Without the byte order mark, Excel reads the file in the machine's own code page.
    return output.getvalue().encode("utf-8-sig")


def _cell(document: Document, column: Column, row: Cells) -> str:
    at = row.get(column.name) if column.kind == "moment" else None
    if at is not None and (local := document.heading.local(at)):
        return f"{local:%Y-%m-%d %H:%M:%S}"
    text = document.text(column, row)
    return as_plain_text(text) if column.kind in ("text", "prose") else text
