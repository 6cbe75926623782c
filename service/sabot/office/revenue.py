"""Folds an operator's events into sums by day, table, player and currency.

A bet counts on the day on which it was placed, as in a report. What is held counts on the day on which it moved.
Streams can be folded in any order, and each in pieces.
"""

from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from sabot.game.coup import Coup
from sabot.game.payouts import commission_on, takes_commission
from sabot.house import events as h
from sabot.house import wallet as w
from sabot.house.accounts import movement
from sabot.house.adjustments import owing_after
from sabot.log.lines import Record
from sabot.log.streams import table_of
from sabot.table import events as e
from sabot.table.solo import game_of

HELD = "held"

Key = TypeVar("Key")


class _Column(IntEnum):
    """Its lower-case name is the figure's name in the API. The order is that of a stored row."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


class Figure(_Column):
    PLACED = auto()
    PLACED_STAKES = auto()
    BETS = auto()
    STAKED = auto()
    PAID = auto()
    COMMISSION = auto()
    CANCELLED = auto()
    CANCELLED_STAKES = auto()
    VOIDED = auto()
    VOIDED_STAKES = auto()
    DEPOSITED = auto()
    WITHDRAWN = auto()
    ADJUSTED = auto()
    OWED_TO_WALLET = auto()


class Holding(_Column):
    BALANCES = auto()
    IN_PLAY = auto()
    OWED_TO_WALLET = auto()


class Row(NamedTuple):
    day: str
    # Empty for what belongs to no table. An own table counts under its game.
    table: str
    currency: str
    player_id: str


class Open(Struct, array_like=True, gc=False):
    """A bet that has not ended, or money that is on its way to a remote wallet."""

    row: Row
    amount: int
    on_banker: int = 0
    is_remote: bool = False


class OpenRound(Struct, array_like=True):
    bets: int = 0
    is_voided: bool = False
    takes_commission: bool = False


class Place(Struct, omit_defaults=True):
    """How far a stream has been folded, and what its next events need."""

    seq: int = 0
    banker_lines: list[str] = []
    coup: Coup = Coup()
    rounds: dict[int, OpenRound] = {}


def part_of_day(day: str, by_player: bool) -> str:
    return f"{'players' if by_player else 'tables'}:{day}"


def open_name(record: Record) -> str | None:
    """The name under which this event looks for something open."""
    event = record.event
    if isinstance(event, e.BetSettled | e.BetCancelled):
        return event.bet
    if isinstance(event, w.WalletEvent):
        return f"debit {event.bet}"
    owing = owing_after(event, record.seq) if isinstance(event, h.Adjustment) else None
    return owing and f"owed {owing[0]}"


class _Zeroed(dict[Key, list[int]]):
    """Unlike a `defaultdict` with a lambda, it can be pickled, as the nightly audit needs."""

    def __init__(self, width: int) -> None:
        self._width = width

    def __missing__(self, key: Key) -> list[int]:
        return self.setdefault(key, [0] * self._width)


class LocalDays:
    """Names the day of a time. Most times fall on the same day as the one before."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._span, self._day = zone, range(0), ""

    def __call__(self, at: int) -> str:
        if at not in self._span:
            day = datetime.fromtimestamp(at // 1000, self._zone).date()
            self._day = day.isoformat()
            self._span = range(start_of(day, self._zone), start_of(day + timedelta(1), self._zone))
        return self._day


class Revenue:
    """A reader may take sums out of `rows` and `held`, or merge them: the fold only adds to them."""

    def __init__(self, day_of: Callable[[int], str]) -> None:
        self._day_of = day_of
        self.open: dict[str, Open] = {}
        self.rows: dict[Row, list[int]] = _Zeroed(len(Figure))
        self.held: dict[tuple[str, str], list[int]] = _Zeroed(len(Holding))

    def cells(self) -> dict[tuple[str, str], list[int]]:
        """The sums so far, by the part and the field in which they are stored."""
        cells = {(HELD, " ".join(name)): list(sums) for name, sums in self.held.items()}
        for row, sums in self.rows.items():
            cells[part_of_day(row.day, True), " ".join(row[1:])] = list(sums)
            shared = part_of_day(row.day, False), " ".join(row[1:3])
            cells[shared] = added(cells.get(shared), sums)
        return cells

    def fold(self, stream: str, place: Place, records: Iterable[Record]) -> None:
        table = game_of(table_of(stream) or "")
        for record in records:
            place.seq, event = record.seq, record.event
            if table:
                self.play(table, place, event, record.at)
            elif isinstance(event, h.CashierEvent):
                self._transfer(record, event)
            elif isinstance(event, w.WalletEvent):
                self._send(event, record.at)

    def _hold(self, at: int, currency: str, holding: Holding, amount: int) -> None:
        self.held[self._day_of(at), currency][holding] += amount

    def play(self, table: str, place: Place, event: Any, at: int) -> None:
        """Fold one event of a table."""
        match event:
            case e.BetPlaced():
                row = Row(self._day_of(at), table, event.currency, event.player_id)
                bet = Open(row, event.stake, event.wagers.get("banker", 0), event.transaction is not None)
                self.open[event.bet] = bet
                place.rounds.setdefault(event.round, OpenRound()).bets += 1
                self._count(bet, Figure.PLACED, Figure.PLACED_STAKES)
                self._stake(at, bet, bet.amount, -bet.amount)
            case e.BetSettled() | e.BetCancelled() if event.bet in self.open and event.round in place.rounds:
                self._end(place, event, at)
            case e.ShoeShuffled():
                place.banker_lines = list(event.rules.pays.get("banker", ()))
            case e.CardDrawn(to="player" | "banker" as side):
                place.coup = place.coup.with_card(side, event.card)
            case e.RoundResolved() | e.RoundVoided() | e.RoundAbandoned():
                if round_ := place.rounds.get(event.round):
                    round_.is_voided = not isinstance(event, e.RoundResolved)
                    round_.takes_commission = not round_.is_voided and takes_commission(
                        place.banker_lines, place.coup
                    )
                place.coup = Coup()

    def _count(self, bet: Open, count: Figure, stakes: Figure) -> None:
        sums = self.rows[bet.row]
        sums[count] += 1
        sums[stakes] += bet.amount

    def _stake(self, at: int, bet: Open, in_play: int, to_player: int) -> None:
        sums = self.held[self._day_of(at), bet.row.currency]
        sums[Holding.IN_PLAY] += in_play
        sums[Holding.BALANCES] += 0 if bet.is_remote else to_player

    def _end(self, place: Place, event: e.BetSettled | e.BetCancelled, at: int) -> None:
        bet, round_ = self.open.pop(event.bet), place.rounds[event.round]
        self._stake(at, bet, -bet.amount, event.refund if isinstance(event, e.BetCancelled) else event.payout)
        if isinstance(event, e.BetCancelled):
            self._count(bet, Figure.CANCELLED, Figure.CANCELLED_STAKES)
        elif round_.is_voided:
            self._count(bet, Figure.VOIDED, Figure.VOIDED_STAKES)
        else:
            self._count(bet, Figure.BETS, Figure.STAKED)
            self.rows[bet.row][Figure.PAID] += event.payout
            if round_.takes_commission:
                self.rows[bet.row][Figure.COMMISSION] += commission_on(bet.on_banker, event.payouts)
        round_.bets -= 1
        if not round_.bets:
            del place.rounds[event.round]

    def _transfer(self, record: Record, event: h.CashierEvent) -> None:
        row = Row(self._day_of(record.at), "", event.currency, event.player_id)
        if moved := movement(event):
            self._hold(record.at, event.currency, Holding.BALANCES, moved.change)
        if not isinstance(event, h.Adjustment):
            self.rows[row][Figure.DEPOSITED if isinstance(event, h.MoneyDeposited) else Figure.WITHDRAWN] += (
                event.amount
            )
            return
        self.rows[row][Figure.ADJUSTED] += event.sign * event.amount
        match owing_after(event, record.seq):
            case seq, True:
                self.open[f"owed {seq}"] = owed = Open(row, 0)
                self._owe(record.at, owed, event.sign * event.amount)
            case seq, False if f"owed {seq}" in self.open:
                self._owe(record.at, self.open.pop(f"owed {seq}"), 0)

    def _send(self, event: w.WalletEvent, at: int) -> None:
        name = f"debit {event.bet}"
        if isinstance(event, w.DebitRequested):
            self.open[name] = Open(
                Row(self._day_of(at), game_of(event.table), event.currency, event.player_id), 0
            )
        elif (debit := self.open.get(name)) is None:
            return
        elif isinstance(event, w.DebitReceived):
            debit.row = debit.row._replace(day=self._day_of(at))
        elif isinstance(event, w.CreditQueued) or (isinstance(event, w.DebitAborted) and event.rollback):
            self._owe(at, debit, event.amount)
        else:
            self._owe(at, self.open.pop(name), 0)

    def _owe(self, at: int, owed: Open, amount: int) -> None:
        if change := amount - owed.amount:
            self.rows[owed.row][Figure.OWED_TO_WALLET] += change
            self._hold(at, owed.row.currency, Holding.OWED_TO_WALLET, change)
            owed.amount = amount


def start_of(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) * 1000


def added(before: list[int] | None, more: list[int]) -> list[int]:
    return list(map(int.__add__, before, more)) if before else list(more)


_FIGURES = [each.name.lower() for each in Figure]


def named_figures(sums: list[int]) -> dict[str, int]:
    shown = dict(zip(_FIGURES, sums, strict=True))
    return shown | {
        "open": shown["placed"] - shown["bets"] - shown["cancelled"] - shown["voided"],
        "open_stakes": shown["placed_stakes"]
        - shown["staked"]
        - shown["cancelled_stakes"]
        - shown["voided_stakes"],
        "house_result": shown["staked"] - shown["paid"],
    }


def named_holdings(sums: list[int]) -> dict[str, int]:
    return {each.name.lower(): sums[each] for each in Holding} | {"total": sum(sums)}
