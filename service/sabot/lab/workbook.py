"""A document as an Excel workbook: a sheet for its heading, and one for each section."""

import io
import textwrap
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from sabot.lab.sections import Cells, Column, Document, Section

# Excel's limits. A longer section goes on in further sheets, and a longer number is written as text.
MAX_SHEET_ROWS = 1_048_576
MAX_DIGITS = 15
_MAX_NAME = 31
_A4, _LINE_POINTS, _ABOUT_WIDTH = 9, 15, 110
_WIDTHS = {"prose": 50, "moment": 21, "day": 13}
_PATTERNS = {
    "count": "0",
    "number": "General",
    "percent": "0.00%",
    "moment": "yyyy-mm-dd hh:mm:ss",
    "day": "yyyy-mm-dd",
}


def to_workbook(document: Document) -> bytes:
    output = io.BytesIO()
    with Workbook(output, {"constant_memory": True, "remove_timezone": True, "use_zip64": True}) as book:
        _Writer(book, document).write()
    return output.getvalue()


class _Writer:
    def __init__(self, book: Any, document: Document) -> None:
        self._book, self._document = book, document
        self._style = cache(lambda **style: book.add_format({"valign": "top", **style}))
        self._long_numbers = 0

    def write(self) -> None:
        about, room = self._add_sheet("About"), MAX_SHEET_ROWS - 1
        for section in map(self._document.with_offsets, self._document.sections):
            for part, first in enumerate(range(0, len(section.rows) or 1, room), 1):
                number = f" {part}" * (part > 1)
                sheet = self._add_sheet(section.title[: _MAX_NAME - len(number)] + number)
                self._write_rows(sheet, section, section.rows[first : first + room])
        self._write_about(about)

    def _add_sheet(self, name: str) -> Any:
        sheet, heading = self._book.add_worksheet(name), self._document.heading
        lines = dict(heading.lines())
        # A printed sheet is read without the first one. In a page's header, & begins a code.
        printed = f"{heading.operator}. {heading.scope}"[:120] + f". From {lines['From']} to {lines['Up to']}"
        sheet.set_header("&L" + printed.replace("&", "+") + "&R&A")
        sheet.set_landscape()
        sheet.set_paper(_A4)
        sheet.set_margins(0.3, 0.3)
        sheet.fit_to_pages(1, 0)
        return sheet

    def _write_about(self, sheet: Any) -> None:
        document, heading = self._document, self._document.heading
        times = {"From": heading.start, "Up to": heading.end, "Made at": heading.made_at}
        lines = heading.lines() + [
            ("Warning" if is_warning else "Note", note) for note, is_warning in document.notes
        ]
        if self._long_numbers:
            why = f"have more than {MAX_DIGITS} digits, so they are text, which a sum leaves out"
            lines.append(("Warning", f"{self._long_numbers} amount(s) {why}."))
        lines += [(each.title, each.note) for each in document.sections if each.note and each.rows]
        sheet.set_column(0, 0, 28)
        sheet.set_column(1, 1, _ABOUT_WIDTH)
        for number, (label, text) in enumerate(lines):
            _make_room(sheet, number, [text], _ABOUT_WIDTH)
            color = "#b3261e" if label == "Warning" else "#000000"
            _write_text(sheet, number, 0, label, self._style(bold=True, font_color=color))
            if (at := times.get(label)) and (local := heading.local(at)):
                sheet.write_datetime(
                    number, 1, local, self._style(num_format=_PATTERNS["moment"], align="left")
                )
            else:
                _write_text(sheet, number, 1, text, self._style(text_wrap=True, font_color=color))

    def _write_rows(self, sheet: Any, section: Section, rows: Sequence[Cells]) -> None:
        sheet.set_row(0, 2 * _LINE_POINTS + 2)
        prose = [column.name for column in section.columns if column.kind == "prose"]
        for place, column in enumerate(section.columns):
            is_text = column.kind in ("text", "prose")
            sheet.set_column(place, place, self._width(column, rows))
            style = self._style(
                bold=True,
                bottom=1,
                bg_color="#eef7f2",
                text_wrap=True,
                align="left" if is_text else "right",
                indent=int(is_text),
            )
            sheet.write_string(0, place, column.title, style)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        if rows:
            sheet.autofilter(0, 0, len(rows), len(section.columns) - 1)
        else:
            sheet.write_string(1, 0, section.if_empty)
        for number, row in enumerate(rows, 1):
            _make_room(sheet, number, [row.get(name) or "" for name in prose], _WIDTHS["prose"])
            for place, column in enumerate(section.columns):
                if (value := row.get(column.name)) not in (None, ""):
                    self._write_cell(sheet, number, place, column, row, value)

    def _width(self, column: Column, rows: Sequence[Cells]) -> int:
        """A number that is wider than its column is shown as ####, so the largest and the smallest are measured."""
        shown = list(rows[:200])
        if column.kind == "money" and rows:
            shown += [pick(rows, key=lambda row: row.get(column.name) or 0) for pick in (min, max)]
        longest = max((len(self._document.text(column, row)) for row in shown), default=0)
        longest += longest // 3 if column.kind == "money" else longest // 8
        return max(
            min(longest + 3, _WIDTHS.get(column.kind, 44)),
            *(len(word) + 4 for word in column.title.split()),
            len(column.title) // 2 + 5,
        )

    def _write_cell(
        self, sheet: Any, number: int, place: int, column: Column, row: Cells, value: Any
    ) -> None:
        kind, document = column.kind, self._document
        if kind in ("money", "count") and abs(value) >= 10**MAX_DIGITS:
            self._long_numbers += 1
            sheet.write_string(number, place, document.text(column, row), self._style(align="right"))
        elif kind == "money":
            exponent = document.exponents.get(row.get("currency") or "", 0)
            pattern = "#,##0" + f".{'0' * exponent}" * bool(exponent)
            sheet.write_number(number, place, value / 10**exponent, self._style(num_format=pattern))
        elif kind in ("count", "number", "percent"):
            shown = round(value / 100, 6) if kind == "percent" else value
            sheet.write_number(number, place, shown, self._style(num_format=_PATTERNS[kind]))
        elif (
            when := date.fromisoformat(value)
            if kind == "day"
            else kind == "moment" and document.heading.local(value)
        ):
            sheet.write_datetime(number, place, when, self._style(num_format=_PATTERNS[kind]))
        else:
            _write_text(
                sheet,
                number,
                place,
                document.text(column, row),
                self._style(text_wrap=kind == "prose", align="left", indent=1),
            )


def _make_room(sheet: Any, number: int, texts: list[str], width: int) -> None:
    """LibreOffice does not make a row taller for wrapped text."""
    lines = max((len(textwrap.wrap(text, width * 7 // 8)) for text in texts), default=1)
    if lines > 1:
        sheet.set_row(number, min(lines, 25) * _LINE_POINTS)


def _write_text(sheet: Any, number: int, place: int, text: str, style: Any) -> None:
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for its own markup, and does not escape it. It does escape the pieces.
        sheet.write_rich_string(number, place, "<", "r", text[2:30_000], style)
    else:
        sheet.write_string(number, place, text, style)
