"""What a spreadsheet cannot hold as it is."""

import io
from datetime import UTC

import openpyxl

from sabot.lab import workbook
from sabot.lab.columns import columns
from sabot.lab.sections import Document, Heading, Section

HEADING = Heading("Baccarat report", "casino", "Only player a|b", None, None, UTC, "key", 1, "player-a|b")


def written(names, rows):
    document = Document(HEADING, [], {"ETH": 18, "EUR": 2}, [Section("rows", "Rows", columns(names), rows)])
    return openpyxl.load_workbook(io.BytesIO(workbook.to_workbook(document)))


def test_an_amount_of_more_than_15_digits_is_exact_text_with_a_warning():
    amounts = [("EUR", 10**15 - 1), ("EUR", -(10**15) - 1), ("ETH", 2**63 + 1), ("ETH", 1)]
    book = written("currency amount", [{"currency": code, "amount": amount} for code, amount in amounts])
    assert [cell.value for cell in book["Rows"]["B"][1:]] == [
        9999999999999.99,
        "-10000000000000.01",
        "9.223372036854775809",
        1e-18,
    ]
    assert dict(book["About"].values)["Warning"].startswith("2 amount(s)")


def test_a_section_that_outgrows_a_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 3)
    book = written("bets", [{"bets": number} for number in range(5)])
    assert {sheet.title: [cell.value for cell in sheet["A"]] for sheet in book.worksheets[1:]} == {
        "Rows": ["Bets", 0, 1],
        "Rows 2": ["Bets", 2, 3],
        "Rows 3": ["Bets", 4],
    }


def test_text_stays_text():
    texts = [
        "007",
        "1e5",
        "=1+1",
        "{=1}",
        "2026-01-01",
        "http://a.example",
        "<r><t>x</t></r>",
        "<r>&</r>",
        " æøå 漢",
    ]
    cells = written("reason", [{"reason": text} for text in texts])["Rows"]["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in texts
    ]
    assert HEADING.file_name("csv", "days") == "casino-report-player-a_b-start-to-1970-01-01T000000-days.csv"
