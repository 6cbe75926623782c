"""Player protection: what the operator sets, and what players set for themselves."""

from collections.abc import Callable
from typing import Any

import msgspec
from marshmallow import Schema, ValidationError, fields, validates_schema
from msgspec.structs import replace

from sabot import ids
from sabot.api import fields as f
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.house import SwitchSchema, routes
from sabot.app.operators import protection
from sabot.app.operators.house import DECISION_MS
from sabot.app.service import Caller, Service
from sabot.app.tables.seats import free_seats_if_barred
from sabot.errors import Code, Refusal, invalid
from sabot.log.times import months_later
from sabot.table import protection as rules
from sabot.table.protection import KINDS, LimitName, OwnExclusion, PlayerLimits, Protection

MAX_BREAK_HOURS = 6 * 7 * 24
MAX_EXCLUSION_MONTHS = 120


class SpansSchema(f.Input):
    day = f.amount()
    week = f.amount()
    month = f.amount()


class PlayerLimitsSchema(f.Input):
    stake = fields.Nested(SpansSchema)
    loss = fields.Nested(SpansSchema)
    deposit = fields.Nested(SpansSchema)


class NewPlayerLimitsSchema(PlayerLimitsSchema, f.MayGiveReason):
    currency = f.Currency(required=True)


class WishedSpansSchema(f.Input):
    day = f.amount(allow_none=True)
    week = f.amount(allow_none=True)
    month = f.amount(allow_none=True)


class OwnLimitsSchema(f.MayGiveReason):
    currency = f.Currency(required=True)
    stake = fields.Nested(WishedSpansSchema)
    loss = fields.Nested(WishedSpansSchema)
    deposit = fields.Nested(WishedSpansSchema)


class PlayerLimitsPatchSchema(OwnLimitsSchema):
    reason = f.reason(required=True)


class ExclusionSchema(f.MayGiveReason):
    until = f.Moment()


class BreakSchema(f.MayGiveReason):
    hours = f.Whole(1, MAX_BREAK_HOURS, required=True)


class SelfExclusionSchema(f.MayGiveReason):
    months = f.Whole(1, MAX_EXCLUSION_MONTHS)
    permanent = f.Flag()

    @validates_schema
    def _says_how_long(self, loaded: dict[str, Any], **_: object) -> None:
        if ("months" in loaded) == loaded.get("permanent", False):
            raise ValidationError("give either months or `permanent: true`", "months")


class _LimitSchema(Schema):
    currency = fields.String(required=True)
    kind = f.one_of(*KINDS, required=True)
    span = f.one_of("day", "week", "month", required=True)


class PendingLimitSchema(_LimitSchema):
    amount = f.nullable(fields.Integer, "Null if the limit will be removed.")
    due_at = fields.Integer(required=True, data_key="from")


class AllowanceSchema(_LimitSchema):
    amount = fields.Integer(required=True)
    set_by = f.one_of("operator", "player", required=True)
    used = fields.Integer(
        required=True, metadata={"description": "Below 0 for the loss of a player who is ahead."}
    )
    until = fields.Integer(required=True, metadata={"description": "When this day, week or month ends."})


class ProtectionSchema(Schema):
    excluded_until = f.nullable(fields.Integer, "The later of the operator's exclusion and the player's own.")
    exclusion_kind = f.nullable(fields.String, "`operator`, `break` or `self_exclusion`.")
    operator_excluded_until = f.nullable(fields.Integer, "The operator's alone. Two admins can correct it.")
    self_excluded_until = f.nullable(fields.Integer, "The player's own break or exclusion.")
    suspended = fields.Boolean(required=True)
    limits = fields.Dict(values=fields.Nested(PlayerLimitsSchema), required=True)
    own_limits = fields.Dict(values=fields.Nested(PlayerLimitsSchema), required=True)
    pending_limits = fields.List(fields.Nested(PendingLimitSchema), required=True)
    allowances = fields.List(fields.Nested(AllowanceSchema), required=True)


def show_protection(view: protection.ProtectionView) -> dict[str, object]:
    held, days, now, used = view
    return {
        "excluded_until": held.barred_until or None,
        "exclusion_kind": held.exclusion_kind,
        "operator_excluded_until": held.excluded_until,
        "self_excluded_until": held.own_exclusion_until or None,
        "suspended": held.suspended,
        "limits": held.limits,
        "own_limits": rules.nested(rules.own_limits_at(held, now)),
        "pending_limits": [each for each in held.raises if each.due_at > now],
        "allowances": [
            each.name._asdict()
            | {
                "amount": each.most,
                "set_by": each.set_by,
                "used": amount,
                "until": days.end_of(each.name.span, now),
            }
            for each, amount in used
        ],
    }


def _change(
    service: Service, caller: Caller, player_id: str, body: dict[str, Any], change: protection.Change
) -> object:
    if caller.is_free_play:
        raise Refusal(Code.FORBIDDEN, "free play has no account to protect", "Authorization")
    if caller.session and "reason" in body:
        raise invalid("reason", "is only for staff, because the log keeps it for ever")
    if body.get("deposit") and caller.standing.has_wallet:
        detail = "deposits go to the remote wallet, so limit them there"
        raise Refusal(Code.WRONG_WALLET_MODE, detail, "deposit")
    after = protection.change_protection(
        service, caller, player_id, change, body.get("reason"), optional_idempotency(body)
    )
    free_seats_if_barred(service, caller, after)
    return read_protection(service, caller, player_id)


@routes.add("GET /players/<player_id>/protection", "auditor", ProtectionSchema, players=True)
def read_protection(service: Service, caller: Caller, player_id: str) -> object:
    """Read a player's exclusion, suspension and limits, and how much of each limit is used."""
    return show_protection(protection.read_protection(service, caller, player_id))


@routes.add("POST /players/<player_id>/exclusion", "integrator", ProtectionSchema, body=ExclusionSchema)
def exclude_player(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Exclude a player from betting, depositing and sitting, and free the player's seats.

    The exclusion lasts until `until`, or permanently if you omit `until`. Only two admins can shorten it.
    """
    until = body.get("until", ids.MAX_INTEGER)
    return _change(service, caller, player_id, body, lambda before, now: rules.exclude(before, until, now))


@routes.add("POST /players/<player_id>/limits", "integrator", ProtectionSchema, body=NewPlayerLimitsSchema)
def limit_player(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Replace the operator's stake and loss limits for a player in one currency.

    The deposit limits are replaced only if you send `deposit`. What the player staked or deposited earlier in each
    period counts towards the new limits.
    """

    def change(before: Protection, _: int) -> Protection:
        kept = {"deposit": before.limits.get(body["currency"], PlayerLimits()).deposit}
        limits = msgspec.convert(kept | {kind: body[kind] for kind in KINDS if kind in body}, PlayerLimits)
        return replace(before, limits=before.limits | {body["currency"]: limits})

    return _change(service, caller, player_id, body, change)


@routes.add(
    "POST /players/<player_id>/limits/change", "integrator", ProtectionSchema, body=PlayerLimitsPatchSchema
)
def change_player_limits(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Change some of the operator's limits for a player. What is not named stays, and null removes a limit."""
    return _change(
        service, caller, player_id, body, lambda before, _: rules.change_limits(before, _wishes(body))
    )


def _wishes(body: dict[str, Any]) -> dict[LimitName, int | None]:
    return {
        LimitName(body["currency"], kind, span): amount
        for kind in KINDS
        for span, amount in body.get(kind, {}).items()
    }


def _for_players(path: str, body: type[Schema]) -> Callable[[Any], Any]:
    return routes.add(
        f"POST /players/<player_id>/{path}", "integrator", ProtectionSchema, players=True, body=body
    )


@_for_players("own-limits", OwnLimitsSchema)
def set_own_limits(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Change the limits that a player has chosen. What is not named stays.

    A new or lower limit acts at once. A higher one, or null for none, acts after 24 hours.
    """

    def change(before: Protection, now: int) -> Protection:
        return rules.set_own_limits(before, _wishes(body), now, now + DECISION_MS)

    return _change(service, caller, player_id, body, change)


@_for_players("break", BreakSchema)
def take_break(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Start a player's own break from betting and depositing. Nobody can shorten it."""

    def change(before: Protection, now: int) -> Protection:
        return rules.exclude_self(
            before, OwnExclusion("break", now + body["hours"] * 3_600_000), now, "hours"
        )

    return _change(service, caller, player_id, body, change)


@_for_players("self-exclusion", SelfExclusionSchema)
def exclude_self(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Start a player's own exclusion, for some months or permanently. Nobody can shorten it."""

    def change(before: Protection, now: int) -> Protection:
        until = months_later(now, body["months"]) if "months" in body else ids.MAX_INTEGER
        return rules.exclude_self(before, OwnExclusion("self_exclusion", until), now, "months")

    return _change(service, caller, player_id, body, change)


def _add_switch(verb: str, suspended: bool) -> None:
    def switch(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
        return _change(
            service, caller, player_id, body, lambda before, _: replace(before, suspended=suspended)
        )

    switch.__doc__ = f"{verb.title()} a player's bets, deposits and seats. Bets already placed stay in play."
    route = f"POST /players/<player_id>/{verb}"
    routes.add(route, "admin", ProtectionSchema, name=f"{verb}_player", body=SwitchSchema)(switch)


_add_switch("suspend", suspended=True)
_add_switch("resume", suspended=False)
