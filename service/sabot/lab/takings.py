"""A report's money. It comes from the fold behind `GET /v1/revenue`, so the two cannot differ."""

from collections.abc import Iterator
from typing import Any, TypeVar

from sabot.audit.checks.observer import ReplayedRound
from sabot.audit.explain.search import Period
from sabot.game.payouts import takes_commission
from sabot.house.events import CashierEvent
from sabot.house.wallet import WalletEvent
from sabot.lab.report import Day, HeldForPlayers, Owed, PlayerTotals, TableTotals, Totals
from sabot.lab.scope import Scope
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, name_of, table_of
from sabot.office.revenue import (
    OpenRound,
    Place,
    Revenue,
    Row,
    added,
    named_figures,
    named_holdings,
)
from sabot.table.solo import game_of

# In place of a day, for the times on either side of the period. They sort around every date.
_BEFORE, _AFTER = "", "~"
_MOST_ROWS = 5000
T = TypeVar("T", bound=Totals)


class _DaysOfPeriod:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._second, self._day = scope, -1, ""

    def __call__(self, at: int) -> str:
        if not self._scope.period.holds(at):
            return _BEFORE if at < self._scope.period.start else _AFTER
        if at // 1000 != self._second:
            self._second, self._day = at // 1000, self._scope.day_of(at)
        return self._day


class Takings:
    """Follows every event, also outside the period. Call `take` whenever it `is_full`, and at the end."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._revenue = scope, Revenue(_DaysOfPeriod(scope))
        # By stream: its table as the lobby knows it, and how far it has been folded.
        self._places: dict[str, tuple[str, Place]] = {}

    @property
    def has_cashier(self) -> bool:
        return CASHIER in self._places

    @property
    def is_full(self) -> bool:
        return len(self._revenue.rows) >= _MOST_ROWS

    def open_days(self) -> set[str]:
        """The days whose rows can still change, because a bet is open or money is owed."""
        return {each.row.day for each in self._revenue.open.values()}

    def on_record(self, stream: str, record: Record) -> None:
        name, event, player_id = name_of(stream), record.event, self._scope.player_id
        if name not in self._places:
            self._places[name] = game_of(table_of(name) or ""), Place()
        if player_id and getattr(event, "player_id", player_id) != player_id:
            return
        table, place = self._places[name]
        if table:
            self._revenue.play(table, place, event, record.at)
        elif isinstance(event, CashierEvent | WalletEvent):
            self._revenue.fold(name, place, [record])

    def on_round(self, round_: ReplayedRound) -> None:
        """A coup's proof gives its round, and no events."""
        if (name := name_of(round_.stream)) in self._places:
            return
        is_dealt, table = round_.status == "resolved", game_of(table_of(name) or "")
        commission = is_dealt and takes_commission(round_.shoe.rules.pays.get("banker", ()), round_.coup)
        for bet in round_.bets.bets.values():
            place = Place(rounds={round_.number: OpenRound(0, not is_dealt, commission)})
            self._revenue.play(table, place, bet.placed, bet.at)
            self._revenue.play(table, place, bet.settled or bet.cancelled, bet.ended_at or 0)

    def take(self) -> list[tuple[Row, list[int]]]:
        """What the period's rows have gained since the last call."""
        taken = [(row, sums) for row, sums in self._revenue.rows.items() if row.day not in (_BEFORE, _AFTER)]
        self._revenue.rows.clear()
        return taken

    def _edges(self, period: Period) -> tuple[str, str]:
        """The first day and the one after the last. A period other than the scope's must be of whole days."""
        if period == self._scope.period:
            return "0", _AFTER
        return self._scope.day_of(period.start), self._scope.day_of(period.end)

    def held_after(self, period: Period) -> list[HeldForPlayers]:
        held, (_, end) = dict[str, list[int]](), self._edges(period)
        for (day, currency), sums in self._revenue.held.items():
            if day < end:
                held[currency] = added(held.get(currency), sums)
        return [HeldForPlayers(currency, **named_holdings(sums)) for currency, sums in sorted(held.items())]

    def owed_for(self, scope: Scope) -> Iterator[Owed]:
        first, end = self._edges(scope.period)
        for name, each in self._revenue.open.items():
            (kind, _, of), (day, table, currency, player_id) = name.partition(" "), each.row
            if of and each.amount and first <= day < end and scope.has_table(table):
                about = (of, None) if kind == "debit" else (None, int(of))
                yield Owed(day, table or None, currency, player_id, each.amount, *about)

    def merge_before(self, at: int) -> None:
        """No report that ends before `at` will be asked for, so the earlier days need only their sum."""
        held, end = self._revenue.held, self._scope.day_of(at)
        for day, currency in [key for key in held if _BEFORE < key[0] < end]:
            held[_BEFORE, currency] = added(held[_BEFORE, currency], held.pop((day, currency)))


class Sums:
    """A period's rows, summed by day, by table and by player."""

    def __init__(self) -> None:
        self._by: dict[str, dict[tuple[str, str], list[int]]] = {
            name: {} for name in ("currency", "day", "table", "player_id")
        }

    def add(self, row: Row, sums: list[int]) -> None:
        for name, rows in self._by.items():
            key = getattr(row, name), row.currency
            rows[key] = added(rows.get(key), sums)

    def rows(
        self, has_cashier: bool
    ) -> tuple[list[Totals], list[Day], list[TableTotals], list[PlayerTotals]]:
        def by(name: str, kind: type[T]) -> list[T]:
            unknown = {} if has_cashier else {"owed_to_wallet": None}
            rows: Iterator[dict[str, Any]] = (
                {name: value or None, "currency": currency, **named_figures(sums), **unknown}
                for (value, currency), sums in sorted(self._by[name].items())
                if any(sums)
            )
            return [kind(**each) for each in rows]

        return by("currency", Totals), by("day", Day), by("table", TableTotals), by("player_id", PlayerTotals)
