"""Player protection: exclusion, suspension, and limits on stakes, losses and deposits.

The operator and the player each set their own. Both apply, so neither can loosen the other's.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Value
from sabot.ids import Amount, Count
from sabot.table.days import DAY_MS, Days, Span, first_day

RAISE_DELAY_MS = DAY_MS
# In an event's `by`: the player's own session asked for it.
PLAYER = "player"

Kind = Literal["stake", "loss", "deposit"]
OwnExclusionKind = Literal["break", "self_exclusion"]

KINDS: tuple[Kind, ...] = ("stake", "loss", "deposit")
ON_BETS: tuple[Kind, ...] = ("stake", "loss")


class PlayerLimits(Value, frozen=True):
    stake: dict[Span, Amount] = {}
    loss: dict[Span, Amount] = {}
    deposit: dict[Span, Amount] = {}


class LimitName(NamedTuple):
    currency: str
    kind: Kind
    span: Span


class Raise(Value, frozen=True):
    """A player's wish to loosen a limit. Without an amount, the limit is removed."""

    currency: str
    kind: Kind
    span: Span
    due_at: Count
    amount: Amount | None = None

    @property
    def name(self) -> LimitName:
        return LimitName(self.currency, self.kind, self.span)


class OwnExclusion(Value, frozen=True):
    kind: OwnExclusionKind
    until: Count


class Protection(Value, frozen=True):
    # The operator's. Limits are by currency.
    excluded_until: Count | None = None
    suspended: bool = False
    limits: dict[str, PlayerLimits] = {}
    # The player's. A raise acts from its time on, with no further event.
    own_limits: dict[str, PlayerLimits] = {}
    raises: tuple[Raise, ...] = ()
    own_exclusion: OwnExclusion | None = None

    @property
    def own_exclusion_until(self) -> int:
        return self.own_exclusion.until if self.own_exclusion else 0

    @property
    def barred_until(self) -> int:
        return max(self.excluded_until or 0, self.own_exclusion_until)

    @property
    def exclusion_kind(self) -> str | None:
        """The kind of the exclusion that ends last."""
        if self.own_exclusion and self.own_exclusion.until == self.barred_until:
            return self.own_exclusion.kind
        return "operator" if self.excluded_until else None

    def next_change(self, now: int) -> int | None:
        """When an exclusion next ends or a raise next acts."""
        return min(
            (at for at in (self.barred_until, *(it.due_at for it in self.raises)) if at > now), default=None
        )


UNPROTECTED = Protection()


def _flat(limits: Mapping[str, PlayerLimits]) -> dict[LimitName, int]:
    return {
        LimitName(currency, kind, span): amount
        for currency, each in limits.items()
        for kind in KINDS
        for span, amount in getattr(each, kind).items()
    }


def nested(limits: Mapping[LimitName, int]) -> dict[str, PlayerLimits]:
    found: dict[str, PlayerLimits] = {}
    for (currency, kind, span), amount in limits.items():
        getattr(found.setdefault(currency, PlayerLimits()), kind)[span] = amount
    return found


def own_limits_at(protection: Protection, now: int) -> dict[LimitName, int]:
    raised = {each.name: each.amount for each in protection.raises if each.due_at <= now}
    return {name: amount for name, amount in (_flat(protection.own_limits) | raised).items() if amount}


def change_limits(protection: Protection, changes: Mapping[LimitName, int | None]) -> Protection:
    """Change some of the operator's limits. None removes one."""
    before = _flat(protection.limits)
    after = {name: amount for name, amount in {**before, **changes}.items() if amount}
    return protection if after == before else replace(protection, limits=nested(after))


def set_own_limits(
    protection: Protection, wishes: Mapping[LimitName, int | None], now: int, logged_by: int
) -> Protection:
    """A new or lower limit acts at once, and cancels a raise. A higher one, or None, acts a day after `logged_by`."""
    limits = own_limits_at(protection, now)
    raises = {each.name: each for each in protection.raises if each.due_at > now}
    for name, amount in wishes.items():
        if amount and amount <= limits.get(name, amount):
            limits[name] = amount
            raises.pop(name, None)
        # Asking again for the same raise does not start its wait again.
        elif name in limits and not (name in raises and raises[name].amount == amount):
            raises[name] = Raise(*name, logged_by + RAISE_DELAY_MS, amount)
    return replace(protection, own_limits=nested(limits), raises=tuple(raises.values()))


def _require_longer(until: int, before: int, now: int, field: str) -> None:
    if until <= now:
        raise invalid(field, "is not in the future; a number counts milliseconds since 1970")
    if until < before:
        detail = "an exclusion can be made longer, never shorter"
        raise Refusal(Code.EXCLUSION_STANDS, detail, field, until=before)


def exclude(protection: Protection, until: int, now: int) -> Protection:
    _require_longer(until, protection.excluded_until or 0, now, "until")
    return replace(protection, excluded_until=until)


def exclude_self(protection: Protection, wanted: OwnExclusion, now: int, field: str) -> Protection:
    _require_longer(wanted.until, protection.own_exclusion_until, now, field)
    return replace(protection, own_exclusion=wanted)


def is_barred(protection: Protection, now: int) -> bool:
    return protection.suspended or now < protection.barred_until


def require_admitted(protection: Protection, now: int) -> None:
    """Refuse a bet, deposit, seat or deal of an excluded or suspended player. Withdrawals are always allowed."""
    if now < (until := protection.barred_until):
        kind = protection.exclusion_kind or ""
        raise Refusal(Code.PLAYER_EXCLUDED, "the player is excluded", "player_id", until=until, kind=kind)
    if protection.suspended:
        raise Refusal(Code.PLAYER_SUSPENDED, "the player is suspended", "player_id")


class Allowance(NamedTuple):
    """Over these days, the sum of `terms` may come to at most `most`."""

    name: LimitName
    most: int
    set_by: Literal["operator", "player"]
    days: range

    @property
    def terms(self) -> tuple[tuple[str, int], ...]:
        """Daily sums, each with its sign. An open bet counts as lost, so no result can pass a loss limit."""
        return _TERMS[self.name.kind]

    def refusal(self, days: Days, now: int) -> Refusal:
        currency, kind, span = self.name
        return Refusal(
            Code.PLAYER_LIMIT_REACHED,
            f"this would pass the player's {kind} limit of {self.most} a {span}",
            "amount" if kind == "deposit" else "wagers",
            kind=kind,
            span=span,
            amount=self.most,
            currency=currency,
            set_by=self.set_by,
            until=days.end_of(span, now),
        )


_TERMS = {"stake": (("staked", 1),), "loss": (("staked", 1), ("paid", -1)), "deposit": (("deposited", 1),)}


def allowances(protection: Protection, days: Days, now: int) -> list[Allowance]:
    """Every limit in force. The longest span is first, so that a refusal names the latest end."""
    if not (protection.limits or protection.own_limits):
        return []
    today, found = days.of(now), list[Allowance]()
    for name, most in _flat(protection.limits).items():
        found.append(Allowance(name, most, "operator", range(first_day(name.span, today), today + 1)))
    for name, most in own_limits_at(protection, now).items():
        found.append(Allowance(name, most, "player", range(first_day(name.span, today), today + 1)))
    return sorted(found, key=lambda each: (("month", "week", "day").index(each.name.span), each.most))


def allowances_on(
    kinds: tuple[Kind, ...], currency: str, protection: Protection, days: Days, now: int
) -> list[Allowance]:
    return [
        it
        for it in allowances(protection, days, now)
        if it.name.currency == currency and it.name.kind in kinds
    ]
