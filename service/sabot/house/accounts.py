"""How each event changes a balance. The store and the audit both use this."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from sabot.event import Event
from sabot.house.events import AdjustmentReversed, BalanceAdjusted, MoneyDeposited, MoneyWithdrawn
from sabot.house.wallet import CreditQueued, DebitReceived
from sabot.table.events import BetCancelled, BetPlaced, BetSettled


class Movement(NamedTuple):
    player_id: str
    currency: str
    change: int


# For each event that moves money, what it adds to its player's balance.
CHANGES: dict[type[Event], Callable[[Any], int]] = {
    BetPlaced: lambda event: -sum(event.wagers.values()),
    BetSettled: attrgetter("payout"),
    BetCancelled: attrgetter("refund"),
    **dict.fromkeys((MoneyDeposited, BalanceAdjusted, DebitReceived), attrgetter("amount")),
    **dict.fromkeys((MoneyWithdrawn, AdjustmentReversed, CreditQueued), lambda event: -event.amount),
}


def movement(event: Any) -> Movement | None:
    change = CHANGES.get(type(event))
    return Movement(event.player_id, event.currency, change(event)) if change else None
