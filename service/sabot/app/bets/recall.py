"""All that a player's replay of one bet shows."""

from typing import NamedTuple

from sabot.app.bets.complaints import MAX_STEPS, first_adjustments
from sabot.app.bets.ended import rows_of
from sabot.app.bets.lookup import BetView, read_bet
from sabot.app.service import Caller, Service
from sabot.app.tables.commands import game_for
from sabot.app.tables.rounds import read_round
from sabot.house.adjustments import owing_after
from sabot.house.events import Adjustment
from sabot.log.lines import Record, event_of
from sabot.store.derived.tables import load_table
from sabot.table.projection import RoundRecord

# An adjustment can be followed by a reversal, and each of them can be carried out.
_MOST_STEPS = 4 * MAX_STEPS


class Credit(NamedTuple):
    at: int
    # Negative for a reversal.
    amount: int


class Recall(NamedTuple):
    view: BetView
    table_name: str
    round: RoundRecord
    commission: int
    # None with a remote wallet, whose balances the log does not hold.
    balance_before: int | None
    balance_after: int | None
    adjustments: list[Credit]
    owed: int


def recall_bet(service: Service, caller: Caller, bet_id: str) -> Recall:
    store, operator, view = service.store, caller.operator, read_bet(service, caller, bet_id)
    bet, game = view.placed, game_for(service, load_table(store, operator, view.table_id))
    rows = rows_of(
        store, operator, caller.standing.generation, [(view.table_id, view.ended)] if view.ended else []
    )
    round_, commission = (
        read_round(service, caller, view.table_id, bet.round),
        sum(row.commission for row in rows),
    )
    steps = first_adjustments(service, caller, bet, _MOST_STEPS)
    adjustments = [
        Credit(each.at, step.sign * step.amount)
        for each in steps
        if (step := event_of(each, Adjustment)).sign
    ]
    if bet.transaction:
        return Recall(view, game.name or game.id, round_, commission, None, None, adjustments, _owed(steps))
    balances = view.record.balance + bet.stake, view.ended.balance if view.ended else None
    return Recall(view, game.name or game.id, round_, commission, *balances, adjustments, 0)


def _owed(steps: list[Record]) -> int:
    amounts = {}
    for record in steps:
        if owing := owing_after(step := event_of(record, Adjustment), record.seq):
            amounts[owing[0]] = step.sign * step.amount * owing[1]
    return sum(amounts.values())
