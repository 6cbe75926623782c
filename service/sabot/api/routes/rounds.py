"""Rounds: open, deal, void, abandon, read."""

from functools import partial
from typing import Any, get_args

from flask import g
from marshmallow import Schema, fields, validate

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.versioned import once_per_version
from sabot.app.service import Caller, Service
from sabot.app.tables import rounds
from sabot.audit.explain.story import show_hand
from sabot.table.events import PublicReason
from sabot.table.projection import RoundRecord
from sabot.table.public import REASON_WORDS, public_reason

routes = Routes("rounds", "A round runs from the opening of betting to settlement.")


class HandSchema(Schema):
    cards = fields.List(fields.String(), required=True)
    total = f.nullable(fields.Integer)


class TotalsSchema(Schema):
    bets = fields.Integer(required=True)
    staked = fields.Integer(required=True)
    paid = fields.Integer(required=True)


class RoundSchema(Schema):
    round = fields.Integer(required=True)
    shoe = fields.Integer(required=True)
    status = f.one_of("open", "closed", "resolved", "settled", "voided", required=True)
    player = fields.Nested(HandSchema, required=True)
    banker = fields.Nested(HandSchema, required=True)
    winner = f.nullable(fields.String, validate=validate.OneOf(["player", "banker", "tie", None]))
    commitment = fields.String(required=True)
    salt = fields.String(required=True)
    position = fields.Integer(
        required=True, metadata={"description": "The position of the round's first card in the shoe."}
    )
    opened_at = fields.Integer(required=True)
    closes_at = f.nullable(fields.Integer, "On a timed table.")
    closed_at = f.nullable(fields.Integer)
    beacon_round = f.nullable(fields.Integer, "On a beacon table.")
    beacon_signature = f.nullable(fields.String)
    void_reason = f.nullable(fields.String, "Staff's own words. A player gets the `public_reason` in words.")
    public_reason = f.nullable(
        fields.String,
        "Why the round was called off.",
        validate=validate.OneOf([*get_args(PublicReason), None]),
    )
    abandoned = fields.Boolean(required=True)
    totals = f.nullable(
        fields.Dict,
        "By currency. Null until every bet has been paid or refunded, and for a player.",
        values=fields.Nested(TotalsSchema),
    )


class RoundsSchema(Schema):
    rounds = fields.List(fields.Nested(RoundSchema), required=True)
    next = f.nullable(fields.Integer)


class WaitQuery(f.Input):
    wait = fields.String(
        validate=validate.OneOf(["settled"], error="must be `settled`"),
        metadata={"description": f"Wait up to {rounds.WAIT_SECONDS} seconds for the round to be settled."},
    )


class DealSchema(f.Input):
    player_id = f.player_id()


class ReasonSchema(f.Input):
    reason = f.reason(required=True)
    public_reason = f.one_of(
        *get_args(PublicReason), metadata={"description": "What players are told. They never see `reason`."}
    )


def show_round(record: RoundRecord, viewer: str | None = None, for_staff: bool = False) -> dict[str, object]:
    """`viewer` is the player who will see it. By default that is the caller.

    With `for_staff`, it is that viewer's screen as an API key watches it, which includes staff's data.
    """
    opened, is_key = record.opened, viewer is None and g.caller.session is None
    reason = public_reason(record.public_reason, record.abandoned) if record.status == "voided" else None
    return {
        "round": opened.round,
        "shoe": opened.shoe,
        "status": record.status,
        "player": show_hand(record.coup.player),
        "banker": show_hand(record.coup.banker),
        "winner": record.winner,
        "commitment": opened.commitment,
        "salt": opened.salt,
        "position": opened.position,
        "opened_at": record.opened_at,
        "closes_at": opened.closes_at,
        "closed_at": record.closed_at,
        "beacon_round": opened.beacon_round,
        "beacon_signature": record.beacon_signature,
        "void_reason": record.void_reason if is_key or for_staff else reason and REASON_WORDS[reason],
        "public_reason": reason,
        "abandoned": record.abandoned,
        # At a small table the totals would give away the other players' bets.
        "totals": record.totals if is_key else None,
    }


def _shown(
    service: Service, caller: Caller, table_id: str, record: RoundRecord, query: dict[str, Any]
) -> object:
    return show_round(rounds.wait_until_settled(service, caller, table_id, record) if query else record)


@routes.add("POST /tables/<table>/rounds", "integrator", RoundSchema, status=201, players=True)
def open_round(service: Service, caller: Caller, table_id: str, body: object) -> object:
    """Open betting on the next round.

    The round before must be dealt or voided, but need not be settled. A new shoe is shuffled if none is live. A
    session may open rounds only at its player's own table.
    """
    return show_round(rounds.open_round(service, caller, table_id, optional_idempotency(body)))


@routes.add("GET /tables/<table>/rounds", "auditor", RoundsSchema, players=True, query=f.PagedByNumber)
def list_rounds(service: Service, caller: Caller, table_id: str, query: dict[str, Any]) -> object:
    """List a table's rounds, oldest first."""
    records, following = rounds.list_rounds(service, caller, table_id, query["after"], query["limit"])
    return {"rounds": list(map(show_round, records)), "next": following}


@routes.add("GET /tables/<table>/rounds/<round>", "auditor", RoundSchema, players=True, query=WaitQuery)
def read_round(service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any]) -> object:
    """Read a round."""
    read = partial(rounds.read_round, service, caller, table_id, number)
    if query:
        return _shown(service, caller, table_id, read(), query)
    return once_per_version(service, caller, table_id, RoundSchema, lambda: show_round(read()))


@routes.add(
    "POST /tables/<table>/rounds/<round>/deal",
    "integrator",
    RoundSchema,
    players=True,
    query=WaitQuery,
    body=DealSchema,
)
def deal_round(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any], body: dict[str, Any]
) -> object:
    """Close betting and deal the cards.

    If the round is already dealt, the call returns it unchanged. Workers pay the bets afterwards. At a table with
    seats, send the `player_id` of the shoe's holder to deal for that player. Without `player_id`, the house deals.
    """
    record = rounds.deal_round(
        service, caller, table_id, number, optional_idempotency(body), body.get("player_id")
    )
    return _shown(service, caller, table_id, record, query)


@routes.add(
    "POST /tables/<table>/rounds/<round>/void", "admin", RoundSchema, query=WaitQuery, body=ReasonSchema
)
def void_round(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any], body: dict[str, Any]
) -> object:
    """Void an open round and refund its stakes."""
    record = rounds.void_round(
        service,
        caller,
        table_id,
        number,
        body["reason"],
        optional_idempotency(body),
        body.get("public_reason"),
    )
    return _shown(service, caller, table_id, record, query)


@routes.add(
    "POST /tables/<table>/rounds/<round>/abandon", "admin", RoundSchema, query=WaitQuery, body=ReasonSchema
)
def abandon_round(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any], body: dict[str, Any]
) -> object:
    """Abandon a closed round that cannot be dealt, and refund its stakes.

    This is allowed only after the `abandon_after_seconds` of the table's rules. Every audit of the table reports
    the abandoned round.
    """
    record = rounds.abandon_round(
        service,
        caller,
        table_id,
        number,
        body["reason"],
        optional_idempotency(body),
        body.get("public_reason"),
    )
    return _shown(service, caller, table_id, record, query)
