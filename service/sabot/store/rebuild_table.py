"""The part of a rebuild that replays one table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from sabot.game.payouts import payout_ceiling
from sabot.log.lines import Record
from sabot.store import indexes
from sabot.store.rounds import event_of
from sabot.store.settlement import Progress
from sabot.table import events as e
from sabot.table.betting import Terms
from sabot.table.projection import RoundRecord, Totals, add_to_totals, project, settled
from sabot.table.state import Table, evolve, opened


class Target(indexes.Writer, Protocol):
    def remember(self, request: str, seq: int, placed_at: int | None = None) -> None: ...

    def hold(self, player_id: str, currency: str, amount: int) -> None: ...


@dataclass
class _Unsettled:
    record: RoundRecord
    terms: Terms
    bets: dict[str, Record] = field(default_factory=dict)
    ended: set[str] = field(default_factory=set)
    totals: dict[str, Totals] = field(default_factory=dict)
    paid_to: int = 0


def rebuild_table(target: Target, records: Iterable[Record]) -> None:
    table: Table | None = None
    rounds: dict[int, _Unsettled] = {}
    size = 0
    for record in records:
        event, size = record.event, record.seq
        table = evolve(table, event) if table else opened(event_of(record, e.TableOpened))
        indexes.index_table_event(target, event, table)
        if isinstance(event, e.RoundOpened):
            terms = Terms(table.currency, table.live.rules, table.live.limits, table.live.coups + 1)
            rounds[event.round] = _Unsettled(RoundRecord(event, record.at), terms)
        if isinstance(event, e.RoundSettled):
            _finish(target, table.id, rounds.pop(event.round))
        elif isinstance(event, e.BetPlaced | e.BetCancelled | e.BetSettled):
            _follow_bet(target, table.id, rounds[event.round], record)
        else:
            indexes.set_alarm(target, [event], table)
            if round_ := rounds.get(getattr(event, "round", 0)):
                round_.record = project(round_.record, event, record.at)
    if table:
        # Past every version that was used before, so no command decided then can be appended now.
        indexes.save_state(target, table, size + 1)
        _save_unsettled(target, table, list(rounds.values()))


def _follow_bet(target: Target, table_id: str, round_: _Unsettled, record: Record) -> None:
    event = record.event
    if isinstance(event, e.BetPlaced):
        round_.bets[event.bet] = record
        indexes.count_usage(target, event, record.at, staked=event.stake)
    elif isinstance(event, e.BetCancelled | e.BetSettled):
        placed = round_.bets[event.bet]
        round_.ended.add(event.bet)
        is_refund = isinstance(event, e.BetCancelled) or round_.record.status == "voided"
        indexes.count_outcome(
            target, event_of(placed, e.BetPlaced), placed.at, getattr(event, "payout", 0), is_refund
        )
        indexes.index_outcome(target, table_id, event.bet, placed.seq)
        if isinstance(event, e.BetSettled):
            round_.totals = add_to_totals(round_.totals, event_of(placed, e.BetPlaced), event.payout)
            round_.paid_to = placed.seq


def _finish(target: Target, table_id: str, round_: _Unsettled) -> None:
    indexes.index_settled_round(target, table_id, settled(round_.record, round_.totals))
    for placed in round_.bets.values():
        target.remember(event_of(placed, e.BetPlaced).request, placed.seq, placed.at)


def _save_unsettled(target: Target, table: Table, rounds: list[_Unsettled]) -> None:
    first = rounds[0] if rounds else None
    progress = (
        Progress(first.record.opened.round, first.paid_to, first.totals)
        if first
        else Progress(table.round.number + 1, 0, {})
    )
    target.write("HSET", target.keys.table(table.id), "settled", msgspec.json.encode(progress).decode())
    for round_ in rounds:
        for placed in round_.bets.values():
            bet = event_of(placed, e.BetPlaced)
            target.remember(bet.request, placed.seq, placed.at if placed.seq <= round_.paid_to else None)
            if bet.bet in round_.ended:
                continue
            target.hold(bet.player_id, bet.currency, payout_ceiling(round_.terms.rules, bet.wagers))
            for tally in round_.terms.tallies(bet) if round_.record.status in ("open", "closed") else ():
                target.write("HINCRBY", target.keys.tallies(table.id), tally.name, str(tally.change))
