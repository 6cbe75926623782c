"""How events move money. The store and the audit both go by this."""

from typing import NamedTuple

from sabot.event import Event
from sabot.house.events import BalanceAdjusted, MoneyDeposited, MoneyWithdrawn
from sabot.house.wallet import CreditQueued, DebitReceived
from sabot.table.events import BetCancelled, BetPlaced, BetSettled


class Movement(NamedTuple):
    player_id: str
    currency: str
    change: int


def movement(event: Event) -> Movement | None:
    match event:
        case BetPlaced():
            return Movement(event.player_id, event.currency, -event.stake)
        case BetSettled():
            return Movement(event.player_id, event.currency, event.payout)
        case BetCancelled():
            return Movement(event.player_id, event.currency, event.refund)
        case MoneyDeposited() | BalanceAdjusted() | DebitReceived():
            return Movement(event.player_id, event.currency, event.amount)
        case MoneyWithdrawn() | CreditQueued():
            return Movement(event.player_id, event.currency, -event.amount)
    return None
