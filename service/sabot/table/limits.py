"""What a table lets a player stake."""

from sabot.errors import Code, Refusal, invalid
from sabot.event import Value
from sabot.ids import Amount


class Limits(Value, frozen=True):
    # The least stake of one wager.
    min: Amount = 1
    # The most that one player may have on one spot in one round, over all of their bets.
    max: Amount | None = None


def check_limits(limits: Limits) -> None:
    if limits.max is not None and limits.max < limits.min:
        raise invalid("limits.max", f"is below the minimum of {limits.min}")


def check_stake(limits: Limits, spot: str, stake: int) -> None:
    field = f"wagers.{spot}"
    if stake < limits.min:
        raise Refusal(Code.STAKE_BELOW_MINIMUM, f"{stake} is below the minimum of {limits.min}", field)
    if limits.max is not None and stake > limits.max:
        raise Refusal(Code.STAKE_ABOVE_MAXIMUM, f"{stake} is above the maximum of {limits.max}", field)
