"""A period's report as one CSV table, whose first column says which section a row belongs to.

Programs read this layout by position, so it takes no new column. New figures go in the sections of `layout.py`.
"""

import csv
import io
from collections.abc import Iterator, Mapping

from msgspec.structs import asdict

from sabot.lab.layout import heading_of
from sabot.lab.report import PeriodReport
from sabot.lab.tidy import as_plain_text
from sabot.log.times import show_moment

_TOTALS = (
    "currency",
    "bets",
    "staked",
    "paid",
    "house_result",
    "commission",
    "deposited",
    "withdrawn",
    "adjusted",
)
_COLUMNS = {
    "totals": _TOTALS,
    "days": ("day", *_TOTALS[:4]),
    "significant_events": ("at", "stream", "seq", "event", "detail"),
}
_DETAILS = ("code", "at", "stream", "seq", "round", "attributable", "routine")
_TIMES = ("at", "start", "end", "from", "to", "witnessed_until")


def to_csv(report: PeriodReport) -> str:
    rows = [{name: _cell(name, value) for name, value in row.items()} for row in _rows(report)]
    output = io.StringIO()
    writer = csv.DictWriter(
        output, list({name: None for row in rows for name in row}), quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def _rows(report: PeriodReport) -> Iterator[Mapping[str, object]]:
    yield {"section": "period"} | {
        name: getattr(report, name) for name in ("start", "end", "time_zone", "player_id", "verdict")
    }
    notes = report.notes
    if report.omitted:
        notes.append(f"{report.omitted} rows are left out.")
    for section, texts in (("note", notes), ("alert", report.alerts), ("unchecked", report.unchecked)):
        yield from ({"section": section, "detail": text} for text in texts)
    for section in ("totals", "days", "spots", "held", "large_wins", "significant_events", "history"):
        for row in getattr(report, section):
            cells = {name: getattr(row, name) for name in _COLUMNS.get(section, row.__struct_fields__)}
            if section not in ("totals", "days") or any(map(cells.get, _TOTALS[1:])):
                yield {"section": section} | cells
    for currency, totals in report.voids.totals.items():
        yield {"section": "void_totals", "currency": currency} | asdict(totals)
    for void in report.voids.rounds:
        common = {
            "section": "voids",
            "at": void.opened_at,
            "stream": void.stream,
            "round": void.round,
            "detail": void.reason,
        }
        for currency, staked in void.staked.items() or [("", 0)]:
            paid = None if void.would_have_paid is None else void.would_have_paid.get(currency, 0)
            yield common | {"currency": currency, "staked": staked, "would_have_paid": paid}
    # These come last, so that the columns of the sections above keep their places.
    yield from _verdict_rows(report)
    yield {
        "section": "heading",
        "detail": ". ".join(f"{label}: {it}" for label, it in heading_of(report).lines()),
    }


def _verdict_rows(report: PeriodReport) -> Iterator[Mapping[str, object]]:
    yield {
        "section": "coverage",
        "from": report.from_,
        "to": report.to,
        "witnessed_until": report.witnessed_until,
    } | {name: getattr(report, name) for name in ("coverage", "covered", "operator", "verifier")}
    yield from ({"section": "beyond_slice"} | asdict(row) for row in report.beyond_slice)
    for section in ("finding_details", "findings_in_other_periods", "unchecked_details", "cannot_prove"):
        for each in getattr(report, section):
            common = {"section": section, "detail": each["message"]}
            common |= {name: each[name] for name in _DETAILS if name in each}
            for currency, amount in (each.get("at_stake") or {"": None}).items():
                yield common | {"currency": currency, "at_stake": amount}
    if cancelled := report.cancellations:
        common = {
            "section": "cancellations",
            "count": cancelled["count"],
            "suspicious": cancelled["suspicious"],
        }
        for currency, paid in (cancelled["would_have_paid"] or {"": None}).items():
            yield common | {"currency": currency, "would_have_paid": paid}


def _cell(name: str, value: object) -> object:
    if name in _TIMES and isinstance(value, int):
        return show_moment(value)
    return as_plain_text(value) if isinstance(value, str) else value
