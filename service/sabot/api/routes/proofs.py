"""Merkle proofs. Hashes in them are base64."""

from collections.abc import Callable
from typing import Any

import msgspec
from marshmallow import Schema, fields

from sabot import canonical, ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes, json_reply
from sabot.api.routes.logs import STREAMS, SizeQuery
from sabot.api.versioned import with_etag
from sabot.app.history import cases, proofs
from sabot.app.service import Caller, Service

routes = Routes("proofs", "RFC 6962 proofs against a signed checkpoint: the latest, or the one at `size`.")


class InclusionQuery(SizeQuery):
    seq = f.WholeInUrl(1, ids.MAX_INTEGER, required=True)


class ConsistencyQuery(SizeQuery):
    old_size = f.WholeInUrl(1, ids.MAX_INTEGER, required=True)


class CoupQuery(f.Input):
    bet = f.Text(ids.BET_ID, "the id of a bet to prove with the coup")


class ConsistencySchema(Schema):
    checkpoint = fields.String(required=True)
    proof = fields.List(fields.String(), required=True)


class InclusionSchema(ConsistencySchema):
    line = fields.String(required=True)


class ProvenLineSchema(Schema):
    line = fields.String(required=True)
    proof = fields.List(fields.String(), required=True)


class CoupProofSchema(Schema):
    checkpoint = fields.String(required=True)
    format = fields.String(required=True)
    events = fields.List(fields.Nested(ProvenLineSchema), required=True)
    beacons = fields.List(
        fields.Raw(), metadata={"description": "The shoe's earlier beacons, as [position, randomness]."}
    )
    seed_hashes = fields.List(fields.String(), required=True)
    redacted = fields.String(
        metadata={"description": "For a player: a signed note of the lines that hold `max_loss`, without it."}
    )


class CaseQuery(f.Input):
    staff = fields.Boolean(
        load_default=False,
        truthy={"true"},
        falsy={"false"},
        metadata={"description": "For a key: keep staff's data, so that the log proves every line."},
    )


class ExtractSchema(Schema):
    checkpoint = fields.String(required=True)
    events = fields.List(fields.Nested(ProvenLineSchema), required=True)
    redacted = fields.String(
        metadata={"description": "A signed note of the lines that hold staff's data, without it."}
    )


class CaseSchema(Schema):
    case = fields.String(required=True, metadata={"description": "The bet's id."})
    format = fields.String(required=True)
    coup = fields.Nested(CoupProofSchema)
    extracts = fields.List(fields.Nested(ExtractSchema), required=True)


def _add_routes(kind: str, prefix: str, stream_of: Callable[..., str]) -> None:
    @routes.add(
        f"GET {prefix}/proofs/inclusion",
        "auditor",
        InclusionSchema,
        name=f"prove_{kind}_event",
        query=InclusionQuery,
    )
    def inclusion(service: Service, caller: Caller, *path: str, query: dict[str, Any]) -> object:
        """Prove that the event at `seq` is in the checkpoint."""
        proven = proofs.inclusion(service, caller, stream_of(*path), query["seq"], query["size"])
        return msgspec.to_builtins(proven._asdict())

    @routes.add(
        f"GET {prefix}/proofs/consistency",
        "auditor",
        ConsistencySchema,
        name=f"prove_{kind}_growth",
        query=ConsistencyQuery,
        players=kind == "table",
    )
    def consistency(service: Service, caller: Caller, *path: str, query: dict[str, Any]) -> object:
        """Prove that the checkpoint extends the one at `old_size`."""
        proven = proofs.consistency(service, caller, stream_of(*path), query["old_size"], query["size"])
        return msgspec.to_builtins(proven._asdict())


for each in STREAMS:
    _add_routes(*each)


@routes.add(
    "GET /tables/<table>/rounds/<round>/proof", "auditor", CoupProofSchema, players=True, query=CoupQuery
)
def prove_coup(service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any]) -> object:
    """Get a small proof of one coup, for `sabot verify` and `sabot replay`."""
    return with_etag(
        canonical.encode(proofs.coup(service, caller, table_id, number, query.get("bet"))) + b"\n"
    )


@routes.add("GET /bets/<bet>/case", "auditor", CaseSchema, players=True, query=CaseQuery)
def read_case(service: Service, caller: Caller, name: str, query: dict[str, Any]) -> object:
    """Get a bet's case file: its whole story with proofs, and nothing of any other player.

    The id of a wallet's transaction can stand in place of the bet's.
    """
    return json_reply(cases.make_case(service, caller, name, query["staff"]))
