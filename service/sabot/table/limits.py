"""What a table lets players stake."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Value
from sabot.game.payouts import payout_ceiling, stake_unit
from sabot.game.rules import Rules
from sabot.ids import MAX_AMOUNT, Amount

MAX_OTHER_CURRENCIES = 64


class SpotLimits(Value, frozen=True):
    min: Amount | None = None
    max: Amount | None = None


class CurrencyLimits(Value, frozen=True):
    # The least stake of one wager.
    min: Amount = 1
    # The most that one player may have on one spot in one round, over all of their bets.
    max: Amount | None = None
    # Overrides of `min` and `max` for single spots.
    spots: dict[str, SpotLimits] = {}
    # The most that the house could lose in one round, on its worst coup.
    max_loss: Amount | None = None

    def least(self, spot: str) -> int:
        return (spot in self.spots and self.spots[spot].min) or self.min

    def most(self, spot: str) -> int | None:
        return (spot in self.spots and self.spots[spot].max) or self.max


class Limits(CurrencyLimits, frozen=True):
    """A table's limits. The inherited amounts are in the table's own currency."""

    other_currencies: dict[str, CurrencyLimits] = {}
    # Whether a player may back Player and Banker in the same round.
    both_hands: bool = True


def limits_in(limits: Limits, table_currency: str, currency: str) -> CurrencyLimits:
    if currency == table_currency:
        return limits
    if currency not in limits.other_currencies:
        accepted = ", ".join([table_currency, *limits.other_currencies])
        raise Refusal(Code.CURRENCY_NOT_ACCEPTED, f"this table plays in {accepted}", "currency")
    return limits.other_currencies[currency]


def merged(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON merge patch (RFC 7396): what is not named stays, and null removes."""
    after = dict(before)
    for name, change in changes.items():
        after[name] = merged(before.get(name, {}), change) if isinstance(change, Mapping) else change
    return {name: value for name, value in after.items() if value is not None}


def patched(limits: Limits, changes: Mapping[str, Any]) -> Limits:
    after = msgspec.convert(merged(msgspec.to_builtins(limits), changes), Limits)
    if len(after.other_currencies) > MAX_OTHER_CURRENCIES:
        raise invalid("limits.other_currencies", f"would have more than {MAX_OTHER_CURRENCIES} members")
    return after


def for_spots(limits: Limits, offered: Collection[str]) -> Limits:
    """Drop the limits of spots that are not offered, in every currency."""

    def kept(amounts: CurrencyLimits) -> dict[str, SpotLimits]:
        return {spot: each for spot, each in amounts.spots.items() if spot in offered}

    others = {code: replace(each, spots=kept(each)) for code, each in limits.other_currencies.items()}
    return replace(limits, spots=kept(limits), other_currencies=others)


def for_live_shoe(limits: Limits, next_rules: Rules, live: Limits) -> Limits:
    """New limits cannot name a spot that the next shoe drops, so in the live shoe that spot keeps its own."""

    def joined(new: CurrencyLimits, old: CurrencyLimits) -> dict[str, SpotLimits]:
        return new.spots | {spot: each for spot, each in old.spots.items() if spot not in next_rules.pays}

    others = {
        code: replace(each, spots=joined(each, live.other_currencies.get(code, CurrencyLimits())))
        for code, each in limits.other_currencies.items()
    }
    return replace(limits, spots=joined(limits, live), other_currencies=others)


def check_limits(limits: Limits, rules: Rules, table_currency: str) -> None:
    """Refuse limits that contradict each other or the rules, naming the setting."""
    _check_amounts(limits, rules, "limits")
    for currency, amounts in limits.other_currencies.items():
        if currency == table_currency:
            raise invalid(f"limits.other_currencies.{currency}", "is the table's own currency")
        _check_amounts(amounts, rules, f"limits.other_currencies.{currency}")


def _check_amounts(limits: CurrencyLimits, rules: Rules, path: str) -> None:
    if limits.max is not None and limits.max < limits.min:
        raise invalid(f"{path}.max", f"is below the minimum of {limits.min}")
    for spot in limits.spots:
        if spot not in rules.pays:
            raise invalid(f"{path}.spots.{spot}", "is not a spot of this table")
    smallest = {}
    for spot in rules.pays:
        least, most, unit = limits.least(spot), limits.most(spot) or MAX_AMOUNT, stake_unit(rules, spot)
        field = f"{path}.spots.{spot}" if spot in limits.spots else f"{path}.max"
        if least > most:
            raise invalid(field, f"its minimum of {least} is above its maximum of {most}")
        smallest[spot] = least + -least % unit
        if smallest[spot] > most:
            raise invalid(
                field, f"rounding is refused, and no stake on {spot} from {least} to {most} avoids it"
            )
    if limits.max_loss is not None:
        for spot in rules.pays:
            if payout_ceiling(rules, {spot: smallest[spot]}) - smallest[spot] > limits.max_loss:
                raise invalid(f"{path}.max_loss", f"is less than the smallest wager on {spot} could win")
