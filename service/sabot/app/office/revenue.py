"""Revenue over some days, and what was held for players at their end."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.office.revenue import HELD, Row, added, named_figures, named_holdings, part_of_day
from sabot.store.derived.projector import Projector

MAX_DAYS = 400
MAX_ROWS_READ = 2_000_000


class Statement(NamedTuple):
    time_zone: str
    made_at: int
    rows: list[dict[str, Any]]
    # By currency.
    totals: list[dict[str, Any]]
    held: list[dict[str, Any]]


def read_revenue(
    service: Service, caller: Caller, first: date, after: date, by: Collection[str], only: Mapping[str, str]
) -> Statement:
    """Sum the days from `first` to the one before `after`.

    `by` and `only` name fields of `Row`: those that each row is for beside its currency, and those that must match.
    """
    made_at = service.store.now_ms(caller.operator)
    (projector := Projector(service.store, caller.operator)).require_current()
    by_player, rows, read = "player_id" in (*by, *only), dict[tuple[str, ...], list[int]](), 0
    names = [name for name in Row._fields if name in (*by, "currency")]
    kept, wanted = (
        [Row._fields.index(name) for name in names],
        [(Row._fields.index(name), it) for name, it in only.items()],
    )
    for day in ((first + timedelta(number)).isoformat() for number in range((after - first).days)):
        for field, sums in projector.read_part(part_of_day(day, by_player)):
            row, read = (day, *field.split(" ")), read + 1
            if all(row[place] == value for place, value in wanted):
                key = tuple(row[place] for place in kept)
                rows[key] = added(rows.get(key), sums)
        if read > MAX_ROWS_READ:
            raise Refusal(
                Code.TOO_MANY, f"these days have more than {MAX_ROWS_READ} rows; ask for fewer days", "to"
            )
    held, totals = _held(projector, after.isoformat(), only.get("currency")), dict[str, list[int]]()
    projector.require_unchanged()
    for key, sums in rows.items():
        currency = key[names.index("currency")]
        totals[currency] = added(totals.get(currency), sums)
    return Statement(
        projector.time_zone,
        made_at,
        [
            {name: it or None for name, it in zip(names, key, strict=True)} | named_figures(rows[key])
            for key in sorted(rows)
        ],
        [{"currency": currency} | named_figures(totals[currency]) for currency in sorted(totals)],
        held,
    )


def _held(projector: Projector, before_day: str, only: str | None) -> list[dict[str, Any]]:
    """For the whole operator. It adds up one row for each day of the history, and no event."""
    held: dict[str, list[int]] = {}
    for field, sums in projector.read_part(HELD):
        day, currency = field.split(" ")
        if day < before_day and only in (None, currency):
            held[currency] = added(held.get(currency), sums)
    return [{"currency": currency} | named_holdings(sums) for currency, sums in sorted(held.items())]
