"""What a table lets players stake."""

from sabot.errors import Code, Refusal, invalid
from sabot.event import Value
from sabot.game.payouts import payout_ceiling, stake_unit
from sabot.game.rules import Rules
from sabot.ids import MAX_AMOUNT, Amount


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
