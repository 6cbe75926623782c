"""A table's history for people to read: its shoes, a round step by step, and the arithmetic of its bets."""

from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from sabot.app.bets.lookup import BetView, read_bet, require_views
from sabot.app.operators.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.audit.checks.observer import MAX_CHANGES
from sabot.audit.explain.steps import Step, Working, tell_steps, work_out
from sabot.errors import invalid
from sabot.game.rules import Rules
from sabot.log.lines import event_of
from sabot.store.derived.rounds import Rounds, ShoeRecord
from sabot.store.derived.tables import load_table
from sabot.table import events as e
from sabot.table.projection import RoundRecord

# The most events that one request searches for a round's bets, or for changes to its table.
MAX_SEARCHED = 5000

# Events that can occur during a round but are not part of it. A replay hides these and shows all others, so a new
# event type is shown by default.
_OTHER_BUSINESS = (
    e.ClientSeedAdded,
    e.SeatEvent,
    e.StatusChange,
    e.RulesChanged,
    e.TableRenamed,
    e.ShoeCommitted,
    e.ShoeRetired,
)


class WorkedBet(NamedTuple):
    view: BetView
    workings: dict[str, Working]


class Replay(NamedTuple):
    round: RoundRecord
    steps: list[Step]
    bet: WorkedBet | None


def list_shoes(
    service: Service, caller: Caller, table_id: str, before: int, limit: int
) -> tuple[list[ShoeRecord], int | None]:
    table = load_table(service.store, caller.operator, table_id).table
    rounds = Rounds(service.store, caller.operator, table_id)
    numbers = range(min(before - 1, table.shoes), 0, -1)
    shoes = [rounds.shoe(number, table.round.number) for number in numbers[:limit]]
    return shoes, numbers[limit - 1] if len(numbers) > limit else None


def replay_round(service: Service, caller: Caller, table_id: str, number: int, bet_id: str | None) -> Replay:
    rounds = Rounds(service.store, caller.operator, table_id)
    # Payouts are read before the cards, so that a round being dealt never shows a payout without its coup.
    settled = rounds.settlement(number)
    view = read_bet(service, caller, bet_id) if bet_id else None
    record = rounds.replay(span := rounds.require_span(number))
    if view and (view.table_id, view.placed.round) != (table_id, number):
        raise invalid("bet", "was placed on another round")
    found = [
        each
        for each in rounds.outline(span)
        if getattr(each.event, "round", number) == number and not isinstance(each.event, _OTHER_BUSINESS)
    ]
    betting_end = min(span.closed or span.ended or rounds.stream.size(), span.opened + MAX_SEARCHED)
    changes = rounds.stream.search([e.LimitsChanged, e.ShoeEnded], span.opened, betting_end)
    found += islice(changes, MAX_CHANGES)
    found += filter(None, (settled, view and view.record, view and view.ended))
    rules = rounds.rules(record.opened.shoe)
    steps = list(tell_steps(rules, record.coup, sorted(found, key=lambda each: each.seq)))
    worked = _worked(service, caller, rules, record, [view])[0] if view else None
    return Replay(rounds.read([number])[0] if settled else record, steps, worked)


def replay_bets(
    service: Service, caller: Caller, table_id: str, number: int, before: int, limit: int
) -> tuple[list[WorkedBet], int | None]:
    """List a round's bets with their arithmetic, newest first.

    Settlements of other rounds can lie among the bets, so a short page is not always the last page.
    """
    rounds = Rounds(service.store, caller.operator, table_id)
    span = rounds.require_span(number)
    through = min(before - 1, span.closed or span.ended or rounds.stream.size())
    floor = max(span.opened, through - MAX_SEARCHED)
    found = rounds.last_bets(floor, through, limit + 1)
    following = found[limit - 1].seq if len(found) > limit else floor + 1 if floor > span.opened else None
    views = require_views(service, caller, [event_of(each, e.BetPlaced).bet for each in found[:limit]])
    (record,) = rounds.read([number])
    return _worked(service, caller, rounds.rules(record.opened.shoe), record, views), following


def _worked(
    service: Service, caller: Caller, rules: Rules, record: RoundRecord, views: list[BetView]
) -> list[WorkedBet]:
    currencies = {view.placed.currency for view in views}
    exponents = {code: exponent_of(service.store, caller.operator, code) or 0 for code in currencies}

    def worked(view: BetView) -> WorkedBet:
        bet = view.placed
        if view.status == "cancelled":
            return WorkedBet(view, {spot: Working() for spot in bet.wagers})
        places = exponents[bet.currency]
        return WorkedBet(view, work_out(rules, record, bet, lambda n: f"{Decimal(n).scaleb(-places):f}"))

    return list(map(worked, views))
