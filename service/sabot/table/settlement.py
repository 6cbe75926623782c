"""Reads the unsettled rounds from the log. Payouts depend only on this, and never on an index."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

from sabot.event import Event
from sabot.table import events as e
from sabot.table.projection import RoundRecord, project


@dataclass
class UnsettledRound:
    # Its opening, close, cards and end, each with its `seq` and `at`, newest first.
    course: list[tuple[int, int, Event]] = field(default_factory=list)
    cancelled: set[str] = field(default_factory=set)
    # By bet, what it has been paid already.
    paid: dict[str, int] = field(default_factory=dict)

    @property
    def opened_seq(self) -> int:
        return self.course[-1][0]

    @property
    def ended_seq(self) -> int:
        return self.course[0][0]

    @property
    def record(self) -> RoundRecord:
        record = RoundRecord(cast(e.RoundOpened, self.course[-1][2]), self.course[-1][1])
        for _, at, event in reversed(self.course):
            record = project(record, event, at)
        return record

    def settle(self, placed: int, settled: int) -> e.RoundSettled:
        """A round is settled only when each of its bets is settled or cancelled."""
        number = self.record.opened.round
        if placed != settled + len(self.cancelled):
            counts = f"{placed} bets placed, but {settled} settled and {len(self.cancelled)} cancelled"
            raise LookupError(f"round {number} cannot be settled: its log has {counts}")
        return e.RoundSettled(number)


def unsettled_rounds(
    newest_first: Iterable[tuple[int, int, Event]], latest: int
) -> dict[int, UnsettledRound]:
    """Read a table's events backwards, as far as the opening of its first unsettled round. Returns them in order.

    Rounds settle in order, so the highest `round_settled` says which is the first. `latest` is a round that has
    ended. Bets need not be among the events.
    """
    rounds, opened, settled = dict[int, UnsettledRound](), set[int](), 0
    for seq, at, event in newest_first:
        if (number := getattr(event, "round", None)) is None:
            continue
        round_ = rounds.get(number) or rounds.setdefault(number, UnsettledRound())
        if isinstance(event, e.BetSettled):
            round_.paid[event.bet] = event.payout
        elif isinstance(event, e.BetCancelled):
            round_.cancelled.add(event.bet)
        elif isinstance(event, e.RoundSettled):
            settled = max(settled, number)
        elif not isinstance(event, e.BetPlaced):
            round_.course.append((seq, at, event))
        if isinstance(event, e.RoundOpened):
            opened.add(number)
        if settled >= latest or settled + 1 in opened:
            break
    return {number: rounds[number] for number in range(settled + 1, latest + 1)}
