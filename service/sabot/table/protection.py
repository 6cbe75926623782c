"""Player protection: exclusion, suspension, and limits on stakes and losses per calendar period in UTC."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Value
from sabot.ids import Amount, Count

DAY_MS = 86_400_000

Span = Literal["day", "week", "month"]


class PlayerLimits(Value, frozen=True):
    stake: dict[Span, Amount] = {}
    loss: dict[Span, Amount] = {}


class Protection(Value, frozen=True):
    excluded_until: Count | None = None
    suspended: bool = False
    # By currency.
    limits: dict[str, PlayerLimits] = {}


UNPROTECTED = Protection()


class Allowance(NamedTuple):
    """Over these days, stakes (less payouts, for a loss limit) may come to at most `most`."""

    days: range
    less_payouts: bool
    most: int
    refusal: Refusal


def exclude(protection: Protection, until: int, now: int) -> Protection:
    if until <= now:
        raise invalid("until", "is not in the future; a number counts milliseconds since 1970")
    if until < (protection.excluded_until or 0):
        raise Refusal(Code.EXCLUSION_STANDS, "an exclusion can be made longer, never shorter", "until")
    return replace(protection, excluded_until=until)


def is_barred(protection: Protection, now: int) -> bool:
    return protection.suspended or now < (protection.excluded_until or 0)


def require_admitted(protection: Protection, now: int) -> None:
    """Refuse a bet, deposit, seat or deal of an excluded or suspended player. Withdrawals are always allowed."""
    if now < (protection.excluded_until or 0):
        raise Refusal(Code.PLAYER_EXCLUDED, "the player is excluded", "player_id")
    if protection.suspended:
        raise Refusal(Code.PLAYER_SUSPENDED, "the player is suspended", "player_id")


def allowances(protection: Protection, currency: str, now: int) -> Iterator[Allowance]:
    """The player's limits that apply to a bet now.

    An open bet counts as lost until it is paid, so no result can take the player past a loss limit.
    """
    if (limits := protection.limits.get(currency)) is None:
        return
    today = now // DAY_MS
    calendar = date(1970, 1, 1) + timedelta(today)
    starts = {"day": today, "week": today - calendar.weekday(), "month": today - calendar.day + 1}
    for kind, amounts in (("stake", limits.stake), ("loss", limits.loss)):
        for span, most in amounts.items():
            detail = f"this would pass the player's {kind} limit of {most} a {span}"
            yield Allowance(
                range(starts[span], today + 1),
                kind == "loss",
                most,
                Refusal(Code.PLAYER_LIMIT_REACHED, detail, "wagers"),
            )
