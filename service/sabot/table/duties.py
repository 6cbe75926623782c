"""What a table owes without being asked: dealing a closed round, and retiring shoes.

A refused append can leave its arguments in Redis's slow log. So a link or seed is sent only in a duty,
when the durable log already guarantees that nobody can bet on it.
"""

from sabot.event import Event
from sabot.game.coup import Coup
from sabot.game.drawing import next_side
from sabot.table import events as e
from sabot.table.dealer import Dealer
from sabot.table.state import Table


def next_duty(table: Table, dealer: Dealer, restarted: bool) -> list[Event]:
    """The next append that the table owes, if any.

    `restarted` says that the store has restarted since the shoes were committed. It may have come back
    without the end of the stream, so any of their cards may have been seen.
    """
    if shoe := table.live_shoe:
        unfit = _unfit(shoe.committed, dealer, restarted)
        if table.round.phase == "open" and unfit:
            return [e.BettingClosed(table.round.number)]
        if table.round.phase == "closed":
            return [] if dealer.has_lost(shoe.committed) else _deal(table, dealer)
        if reason := shoe.ending or unfit:
            return [dealer.retire(shoe.committed, reason)]
    waiting = table.waiting.committed
    if reason := _unfit(waiting, dealer, restarted):
        return [dealer.retire(waiting, reason), dealer.commit(waiting.shoe + 1, table.rules.decks)]
    return []


def _unfit(shoe: e.ShoeCommitted, dealer: Dealer, restarted: bool) -> e.RetireReason | None:
    if dealer.has_lost(shoe):
        return "secret_lost"
    return "restart" if restarted else None


def _deal(table: Table, dealer: Dealer) -> list[Event]:
    shoe, number = table.live, table.round.number
    cards = dealer.next_cards(shoe)
    coup = Coup()
    events: list[Event] = []
    while side := next_side(shoe.rules.drawing, coup):
        position, card, link = next(cards)
        coup = coup.with_card(side, card)
        events.append(e.CardDrawn(shoe.committed.shoe, position, card, link, side, number))
    return [*events, e.RoundResolved(number, coup.winner)]
