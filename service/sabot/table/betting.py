"""Taking and settling a bet.

Bets of different players commute, so what depends on other bets (funds, a player's total on a spot) is not
decided here. It is described here and enforced inside the append.
"""

from typing import NamedTuple

from sabot.errors import Code, Refusal
from sabot.game.payouts import Paytable
from sabot.game.rules import Rules
from sabot.table.commands import phase_of
from sabot.table.events import BetPlaced, BetSettled
from sabot.table.limits import Limits, check_stake
from sabot.table.state import Table


class Tally(NamedTuple):
    """A sum over a round's bets: its name, what one bet adds, and the most that it may reach."""

    name: str
    change: int
    most: int
    refusal: Refusal


def betting_closed(number: int) -> Refusal:
    return Refusal(Code.BETTING_CLOSED, f"betting on round {number} has closed", "round")


def accept_bet(table: Table, bet: BetPlaced) -> list[Tally]:
    if phase_of(table, bet.round) != "open":
        raise betting_closed(bet.round)
    check_wagers(bet, table.currency, table.live.rules, table.live.limits)
    return tallies(bet, table.live.limits)


def check_wagers(bet: BetPlaced, currency: str, rules: Rules, limits: Limits) -> None:
    if bet.currency != currency:
        raise Refusal(Code.CURRENCY_NOT_ACCEPTED, f"this table plays in {currency}", "currency")
    for spot, stake in bet.wagers.items():
        if spot not in rules.pays:
            offered = ", ".join(rules.pays)
            raise Refusal(Code.SPOT_NOT_OFFERED, f"no such spot; this table has {offered}", f"wagers.{spot}")
        check_stake(limits, spot, stake)


def tallies(bet: BetPlaced, limits: Limits) -> list[Tally]:
    if limits.max is None:
        return []
    detail = f"the player's total on this spot would pass the maximum of {limits.max}"
    return [
        Tally(
            f"stake {bet.player_id} {bet.currency} {spot}",
            stake,
            limits.max,
            Refusal(Code.SPOT_LIMIT_REACHED, detail, f"wagers.{spot}"),
        )
        for spot, stake in bet.wagers.items()
    ]


def settle_bet(bet: BetPlaced, paytable: Paytable) -> BetSettled:
    payouts = paytable.payouts(bet.wagers)
    return BetSettled(bet.bet, bet.round, bet.player_id, bet.currency, sum(payouts.values()), payouts)
