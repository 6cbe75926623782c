"""Finds the rounds that a complaint is about."""

from typing import NamedTuple

from sabot.audit.observer import Observer
from sabot.audit.rounds import ReplayedRound
from sabot.audit.story import Story, tell
from sabot.errors import Unusable
from sabot.house.events import BalanceAdjusted
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record

MAX_ROUNDS = 5000


class Period(NamedTuple):
    """Half-open, in milliseconds."""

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


class Search(Observer):
    def __init__(self, complaint: Complaint) -> None:
        self._complaint = complaint
        self._found: list[tuple[ReplayedRound, list[str]]] = []
        self._adjustments: dict[str, list[BalanceAdjusted]] = {}

    def on_record(self, stream: str, record: Record) -> None:
        if isinstance(record.event, BalanceAdjusted):
            self._adjustments.setdefault(record.event.bet, []).append(record.event)

    def on_round(self, round_: ReplayedRound) -> None:
        table, number, bet_id, player_id, period = self._complaint
        if number not in (None, round_.number) or table not in (None, round_.stream.rpartition("/")[2]):
            return
        bets = round_.bets.bets
        if bet_id or player_id:
            wanted = [
                each.placed.bet
                for each in bets.values()
                if bet_id in (None, each.placed.bet)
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

    def stories(self) -> list[Story]:
        """Once the audit has finished, when each shoe's seed is known."""
        found = sorted(self._found, key=lambda each: each[0].opened_at)
        return [tell(round_, bet_ids, self._adjustments) for round_, bet_ids in found]
