"""The rules for taking, cancelling and settling a bet.

`accept_bet` decides all that follows from the table and the player. Some limits also depend on other bets, which
may be arriving at the same moment: funds, a player's total on a spot, the table's worst case, a player's daily
limit. The decision describes those as bounded sums, and the store enforces them as it writes the bet.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from sabot.errors import Code, Refusal
from sabot.game.exposure import worst_cases
from sabot.game.payouts import Paytable, payout_ceiling, stake_unit
from sabot.game.rules import Rules
from sabot.ids import MAX_INTEGER
from sabot.table.commands import phase_of
from sabot.table.days import UTC_DAYS, Days
from sabot.table.events import BetCancelled, BetPlaced, BetSettled
from sabot.table.limits import Limits, limits_in
from sabot.table.protection import ON_BETS, Allowance, Protection, allowances_on, require_admitted
from sabot.table.seats import not_seated
from sabot.table.solo import require_playable
from sabot.table.state import Table

_OTHER_HAND = {"player": "banker", "banker": "player"}


class TableLimitReached(Refusal):
    """Its own words leave out the house's `max_loss`, so that they are safe to show to a player."""

    def __init__(self, max_loss: int, field: str) -> None:
        super().__init__(Code.TABLE_LIMIT_REACHED, "this would pass the table's limit for the round", field)
        self._max_loss = max_loss

    def for_staff(self) -> Refusal:
        return Refusal(
            self.code, f"the table could then lose more than {self._max_loss} in this round", self.field
        )


def for_staff(refusal: Refusal) -> Refusal:
    """The refusal in the words for an API key or an auditor."""
    return refusal.for_staff() if isinstance(refusal, TableLimitReached) else refusal


class Tally(NamedTuple):
    """A sum over a round's bets: its name, what one bet adds, and the most that it may reach."""

    name: str
    change: int
    most: int
    refusal: Refusal


class RefusedBet(Struct):
    """A refused bet, kept for complaints. It is not an event, and is stored outside the log."""

    table: str
    round: int
    player_id: str
    currency: str | None
    wagers: dict[str, int]
    code: str
    at: int = 0


def _on_spot(code: Code, detail: str, spot: str, **facts: int | str) -> Refusal:
    return Refusal(code, detail, f"wagers.{spot}", spot=spot[:64], **facts)


class Terms(NamedTuple):
    """The rules and limits that apply to a round's bets."""

    currency: str
    rules: Rules
    limits: Limits
    coup_number: int

    def check(self, bet: BetPlaced) -> None:
        limits = limits_in(self.limits, self.currency, bet.currency)
        rules, is_uniform = self.rules, not limits.spots
        for spot, stake in bet.wagers.items():
            if spot not in rules.pays:
                detail = f"no such spot; this table has {', '.join(rules.pays)}"
                raise _on_spot(Code.SPOT_NOT_OFFERED, detail, spot)
            if stake < (least := limits.min if is_uniform else limits.least(spot)):
                detail = f"{stake} is below the minimum of {least}"
                raise _on_spot(Code.STAKE_BELOW_MINIMUM, detail, spot, amount=least, currency=bet.currency)
            if (most := limits.max if is_uniform else limits.most(spot)) is not None and stake > most:
                detail = f"{stake} is above the maximum of {most}"
                raise _on_spot(Code.STAKE_ABOVE_MAXIMUM, detail, spot, amount=most, currency=bet.currency)
            if rules.rounding != "down" and stake % (unit := stake_unit(rules, spot)):
                detail = f"must be a multiple of {unit} to pay exactly"
                raise _on_spot(Code.STAKE_NEEDS_ROUNDING, detail, spot, amount=unit, currency=bet.currency)
            if rules.last_coups and not rules.takes(spot, self.coup_number):
                last = rules.last_coups[spot]
                raise _on_spot(Code.SPOT_CLOSED, f"closes after coup {last} of a shoe", spot, coup=last)

    @property
    def has_tallies(self) -> bool:
        """Whether any limit depends on other bets."""
        every = (self.limits, *self.limits.other_currencies.values())
        return not self.limits.both_hands or any(each.max or each.spots or each.max_loss for each in every)

    def tallies(self, bet: BetPlaced, sign: int = 1) -> Iterator[Tally]:
        """The bounded sums that a bet changes. A `sign` of -1 gives the changes for cancelling the bet."""
        limits = limits_in(self.limits, self.currency, bet.currency)
        for spot, stake in bet.wagers.items():
            if most := limits.most(spot):
                detail = f"the player's total here would pass {most}"
                refusal = _on_spot(Code.SPOT_LIMIT_REACHED, detail, spot, amount=most, currency=bet.currency)
                yield Tally(f"stake {bet.player_id} {bet.currency} {spot}", sign * stake, most, refusal)
            if not self.limits.both_hands and spot in _OTHER_HAND:
                refusal = _on_spot(Code.BOTH_HANDS_BACKED, "a player may back only one hand in a round", spot)
                yield Tally(f"hand {bet.player_id} {spot}", sign, MAX_INTEGER, refusal)
                yield Tally(f"hand {bet.player_id} {_OTHER_HAND[spot]}", 0, 0, refusal)
        if limits.max_loss:
            refusal = TableLimitReached(limits.max_loss, "wagers" if sign > 0 else "bet")
            for case, paytable in enumerate(worst_cases(self.rules)):
                loss = sum(paytable.payouts(bet.wagers).values()) - bet.stake
                yield Tally(f"loss {bet.currency} {case}", sign * loss, limits.max_loss, refusal)


class Acceptance(NamedTuple):
    """The bet stands if the player has the funds, and all these sums stay within their bounds."""

    tallies: list[Tally]
    allowances: list[Allowance]
    # The largest possible payout, which the account must reserve room for.
    most_payable: int


def play_suspended() -> Refusal:
    return Refusal(Code.PLAY_SUSPENDED, "all play is suspended")


def terms_of(table: Table) -> Terms:
    return Terms(table.currency, table.live.rules, table.live.limits, table.live.coups + 1)


def _require_open(table: Table, number: int, now: int) -> None:
    is_late = table.round.closes_at is not None and now >= table.round.closes_at
    if phase_of(table, number) != "open" or table.status == "closed" or is_late:
        raise Refusal(Code.BETTING_CLOSED, f"betting on round {number} has closed", "round")


def accept_bet(
    table: Table, bet: BetPlaced, protection: Protection, is_suspended: bool, now: int, days: Days = UTC_DAYS
) -> Acceptance:
    require_playable(table, bet.player_id)
    _require_open(table, bet.round, now)
    terms = terms_of(table)
    terms.check(bet)
    require_admitted(protection, now)
    if is_suspended:
        raise play_suspended()
    if table.seating and not table.seating.seat_of(bet.player_id):
        raise not_seated(bet.player_id)
    return Acceptance(
        list(terms.tallies(bet)),
        allowances_on(ON_BETS, bet.currency, protection, days, now),
        payout_ceiling(terms.rules, bet.wagers),
    )


def decisions_end_at(table: Table, days: Days, now: int) -> int:
    """The first time at which a bet could be decided otherwise: the round's deadline, or the day's end."""
    closes_at, midnight = table.round.closes_at or 0, days.same_day_until(now)
    return min(closes_at, midnight) if now < closes_at else midnight


def cancel_bet(table: Table, bet: BetPlaced, now: int) -> tuple[BetCancelled, list[Tally]]:
    _require_open(table, bet.round, now)
    tallies = list(terms_of(table).tallies(bet, sign=-1))
    return BetCancelled(bet.bet, bet.round, bet.player_id, bet.currency, bet.stake), tallies


def settle_bet(bet: BetPlaced, paytable: Paytable, late: bool = False) -> BetSettled:
    payouts = paytable.payouts(bet.wagers)
    return BetSettled(bet.bet, bet.round, bet.player_id, bet.currency, sum(payouts.values()), payouts, late)
