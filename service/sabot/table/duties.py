"""Duties: what a table must do without a request. It closes betting on time, deals, and retires shoes.

A refused append can leave its arguments in Redis's slow log. So a link or seed is sent only in a duty,
when the durable log already guarantees that nobody can bet on it.
"""

from collections.abc import Mapping

from sabot.event import Event
from sabot.game.coup import Coup
from sabot.game.drawing import next_side
from sabot.table import events as e
from sabot.table.dealer import Dealer
from sabot.table.seats import shoe_moves_on
from sabot.table.state import Table, evolve

# The signatures of beacons that have been fetched and checked, by beacon round.
Signatures = Mapping[int, str] | None


def next_duty(
    table: Table, dealer: Dealer, restarted: bool, now: int, signatures: Signatures = None
) -> list[Event]:
    """The next append that the table owes, if any.

    `restarted` says that the store has restarted since the shoes were committed. It may have come back
    without the end of the stream, so any of their cards may have been seen.
    """
    round_ = table.round
    if shoe := table.live_shoe:
        unfit = _unfit(table, shoe.committed, dealer, restarted)
        is_due = round_.closes_at is not None and now >= round_.closes_at
        if round_.phase == "open" and (unfit or is_due):
            return [e.BettingClosed(round_.number)]
        if round_.phase == "closed":
            dealt = [] if dealer.has_lost(shoe.committed) else _deal_if_possible(table, dealer, signatures)
            # After a restart, both shoes are retired together, but only once this round has ended.
            return dealt or _replace_waiting_shoe(table, dealer, restarted=False)
        if round_.phase == "over" and (reason := shoe.ending or unfit):
            return [dealer.retire(shoe.committed, reason)]
    return _replace_waiting_shoe(table, dealer, restarted)


def _replace_waiting_shoe(table: Table, dealer: Dealer, restarted: bool) -> list[Event]:
    waiting = table.next_shoe
    if waiting is None or not (
        reason := waiting.ending or _unfit(table, waiting.committed, dealer, restarted)
    ):
        return []
    retired = dealer.retire(waiting.committed, reason)
    if table.status == "closed":
        return [retired]
    return [retired, dealer.commit(table.shoes + 1, table.rules.decks)]


def _unfit(table: Table, shoe: e.ShoeCommitted, dealer: Dealer, restarted: bool) -> e.RetireReason | None:
    if dealer.has_lost(shoe):
        return "secret_lost"
    if table.status == "closed":
        return "table_closed"
    return "restart" if restarted else None


def _deal_if_possible(table: Table, dealer: Dealer, signatures: Signatures) -> list[Event]:
    if (awaited := table.awaited_beacon) is None:
        return _deal(table, dealer)
    if not (signature := signatures and signatures.get(awaited.round)):
        return []
    received = e.BeaconReceived(table.round.number, awaited.round, signature)
    return [received, *_deal(evolve(table, received), dealer)]


def _deal(table: Table, dealer: Dealer) -> list[Event]:
    shoe, number = table.live, table.round.number
    cards = dealer.next_cards(shoe)
    coup = Coup()
    events: list[Event] = []
    while side := next_side(shoe.rules.drawing, coup):
        position, card, link = next(cards)
        coup = coup.with_card(side, card)
        events.append(e.CardDrawn(shoe.committed.shoe, position, card, link, side, number))
    passed = shoe_moves_on(table.seating, "player_won") if coup.winner == "player" else []
    return [*events, e.RoundResolved(number, coup.winner), *passed]
