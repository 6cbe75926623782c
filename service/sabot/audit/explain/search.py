"""Finds the rounds that a complaint is about."""

from collections.abc import Container
from typing import NamedTuple

from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.explain.story import Story, tell
from sabot.errors import Unusable
from sabot.house.events import Adjustment
from sabot.house.wallet import (
    CreditQueued,
    DebitAborted,
    DebitRequested,
    TransferClosed,
    WalletEvent,
    bets_behind,
)
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record

MAX_ROUNDS = 5000


class Period(NamedTuple):
    """A time range in milliseconds. It includes `start` but not `end`."""

    start: int = 0
    end: int = MAX_INTEGER

    def holds(self, at: int) -> bool:
        return self.start <= at < self.end


class Complaint(NamedTuple):
    table: str | None = None
    round: int | None = None
    bet: str | None = None
    player_id: str | None = None
    period: Period = Period()
    transaction: str | None = None

    def names(self, bet: str) -> bool:
        return self.bet in (None, bet) and (self.transaction is None or bet in bets_behind(self.transaction))


class Search(Observer):
    def __init__(self, complaint: Complaint) -> None:
        self._complaint = complaint
        self._found: list[tuple[ReplayedRound, list[str]]] = []
        # By bet: the state of its transfer at a remote wallet, in words.
        self.transfers: dict[str, str] = {}
        self._adjustments: dict[str, list[Record]] = {}

    def on_record(self, stream: str, record: Record) -> None:
        if isinstance(record.event, Adjustment):
            self._adjustments.setdefault(record.event.bet, []).append(record)
        elif isinstance(event := record.event, DebitRequested):
            table, number, _, player_id, period, _ = wanted = self._complaint
            if (
                wanted.names(event.bet)
                and table in (None, event.table)
                and number in (None, event.round)
                and player_id in (None, event.player_id)
                and period.start - 60_000 <= record.at < period.end
            ):
                self.transfers[event.bet] = f"debit {event.transaction} is requested"
        elif isinstance(event, WalletEvent) and event.bet in self.transfers:
            self.transfers[event.bet] = _transfer_after(self.transfers[event.bet], event)

    def on_round(self, round_: ReplayedRound) -> None:
        table, number, bet_id, player_id, period, transaction = self._complaint
        if number not in (None, round_.number) or table not in (None, round_.stream.rpartition("/")[2]):
            return
        bets = round_.bets.bets
        if bet_id or player_id or transaction:
            wanted = [
                each.placed.bet
                for each in bets.values()
                if self._complaint.names(each.placed.bet)
                and player_id in (None, each.placed.player_id)
                and period.holds(each.at)
            ]
            if wanted:
                self._keep(round_, wanted)
        elif period.holds(round_.opened_at):
            self._keep(round_, list(bets))

    def _keep(self, round_: ReplayedRound, bet_ids: list[str]) -> None:
        if len(self._found) == MAX_ROUNDS:
            raise Unusable(f"more than {MAX_ROUNDS} rounds match; give a shorter period")
        self._found.append((round_, bet_ids))

    def stories(self, cut_rounds: Container[tuple[str, int]] = ()) -> list[Story]:
        """The rounds that were found. Call after the audit has finished, so that revealed seeds are included."""
        found = sorted(self._found, key=lambda each: each[0].opened_at)
        return [
            tell(
                round_,
                bet_ids,
                self._adjustments,
                self.transfers,
                (round_.stream, round_.number) in cut_rounds,
            )
            for round_, bet_ids in found
        ]


def _transfer_after(before: str, event: WalletEvent) -> str:
    match event:
        case DebitAborted():
            return f"no bet was placed ({event.cause}); " + (
                f"rollback {event.rollback} is pending" if event.rollback else "nothing was taken"
            )
        case CreditQueued():
            return f"{event.call} {event.transaction} is pending"
        case TransferClosed():
            unsent = f"was closed by hand: {event.reason}" if event.by else "of 0 was not to be sent"
            return before.removesuffix("is pending") + ("was paid" if event.sent else unsent)
    return before.removesuffix("is requested") + "was taken"
