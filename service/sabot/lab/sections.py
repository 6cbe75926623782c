"""A document as a heading and sections of typed columns. The page, the workbook and the tidy CSV all write this."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta, tzinfo
from typing import Any, Literal, NamedTuple

from sabot.house.currencies import in_major_units

# `money` is minor units of its row's `currency`, a `moment` is milliseconds, and a `day` is an ISO 8601 date.
# `prose` is text that may be long.
Kind = Literal["text", "prose", "count", "number", "percent", "money", "moment", "day"]
Cells = Mapping[str, Any]


class Column(NamedTuple):
    name: str
    title: str
    kind: Kind


class Section(NamedTuple):
    name: str
    # At most 31 characters, because it names a sheet.
    title: str
    columns: Sequence[Column]
    rows: Sequence[Cells]
    # What a reader must know about the rows, and what is said in their place if there are none.
    note: str = ""
    if_empty: str = "No activity."


class Heading(NamedTuple):
    title: str
    operator: str
    scope: str
    start: int | None
    end: int | None
    zone: tzinfo
    signer: str
    made_at: int | None
    # The scope, for a file's name.
    short_scope: str

    def local(self, at: int) -> datetime | None:
        """None for a time that no calendar has, such as the end of an exclusion for ever."""
        try:
            return datetime.fromtimestamp(at // 1000, self.zone).replace(microsecond=at % 1000 * 1000)
        except (OverflowError, ValueError, OSError):
            return None

    def moment(self, at: int) -> str:
        local = self.local(at)
        return local.isoformat(" ", "seconds") if local else "for ever"

    def lines(self) -> list[tuple[str, str]]:
        return [
            ("Report", self.title),
            ("Operator", self.operator),
            ("Scope", self.scope),
            ("From", self.moment(self.start) if self.start else "the start of the sources"),
            (
                "Up to",
                self.moment(self.end) if self.end and self.local(self.end) else "the end of the sources",
            ),
            ("Time zone", str(self.zone)),
            ("Log signed by", self.signer),
            ("Made at", self.moment(self.made_at) if self.made_at else "not recorded"),
        ]

    def file_name(self, ending: str, section: str | None = None) -> str:
        """Such as `casino-revenue-table-main-2026-11-01-to-2026-11-30.xlsx`. A last day is included."""

        def edge(at: int | None, back: int, otherwise: str) -> str:
            if not (at and (local := self.local(at))):
                return otherwise
            return (
                f"{local - timedelta(back):%Y-%m-%d}"
                if local.time() == time()
                else f"{local:%Y-%m-%dT%H%M%S}"
            )

        period = f"{edge(self.start, 0, 'start')}-to-{edge(self.end or self.made_at, 1, 'end')}"
        parts = (self.operator[:64], self.title.split()[-1].lower(), self.short_scope[:100], period, section)
        return re.sub(r"[^A-Za-z0-9_-]", "_", "-".join(filter(None, parts))) + f".{ending}"


class Document(NamedTuple):
    heading: Heading
    # What a reader must know before the figures, each with whether it is a warning.
    notes: Sequence[tuple[str, bool]]
    exponents: Mapping[str, int]
    sections: Sequence[Section]

    def money(self, amount: int, currency: str) -> str:
        return in_major_units(amount, currency, self.exponents)

    def text(self, column: Column, row: Cells) -> str:
        if (value := row.get(column.name)) is None:
            return ""
        if column.kind == "money":
            return self.money(value, row.get("currency") or "")
        if column.kind == "moment":
            return self.heading.moment(value)
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)

    def with_offsets(self, section: Section) -> Section:
        """A spreadsheet's times have no zone, and an hour repeats when summer time ends. So `at` gets its offset."""

        def columns() -> Iterator[Column]:
            for column in section.columns:
                yield column
                if column.name == "at":
                    yield Column("utc_offset", "Hours from UTC", "number")

        def hours(at: int | None) -> float | None:
            offset = local.utcoffset() if at is not None and (local := self.heading.local(at)) else None
            return None if offset is None else offset / timedelta(hours=1)

        rows = [{**row, "utc_offset": hours(row["at"])} if "at" in row else row for row in section.rows]
        return section._replace(columns=list(columns()), rows=rows)


def short_scope(table: str | None, player_id: str | None, otherwise: str = "all") -> str:
    named = [f"{kind}-{name}" for kind, name in (("table", table), ("player", player_id)) if name]
    return "-".join(named) or otherwise
