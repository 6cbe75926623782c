"""Events, checkpoint and export: the same three routes for every kind of stream."""

from collections.abc import Callable
from typing import Any

import msgspec
from flask import Response
from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.ordering import Ordered
from sabot.app.history import exports, operator_zip
from sabot.app.service import Caller, Service
from sabot.errors import invalid
from sabot.event import Event
from sabot.house.anchors import ANCHOR_EVENTS
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, LogResumed
from sabot.ids import MAX_INTEGER
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.table.events import TABLE_EVENTS

routes = Routes("log", "The streams themselves, and what lets anyone check them.")

_TEXT = {"type": "string"}
_BINARY = {"type": "string", "format": "binary"}
_JSON_LINES = "application/x-ndjson"


STREAMS: list[tuple[str, str, Callable[..., str]]] = [
    ("table", "/tables/<table>", table_stream),
    ("cashier", "/cashier", lambda: CASHIER),
    ("house", "/house", lambda: HOUSE),
    ("anchors", "/anchors", lambda: ANCHORS),
]


def _by_type(*events: type[Event]) -> dict[str, type[Event]]:
    return {each.type: each for each in events}


EVENTS_BY_STREAM = {
    "table": _by_type(*TABLE_EVENTS, LogResumed),
    "cashier": _by_type(*CASHIER_EVENTS, LogResumed),
    "house": _by_type(*HOUSE_EVENTS, LogResumed),
    "anchors": _by_type(*ANCHOR_EVENTS, LogResumed),
}


class EventsQuery(f.PagedByNumber, Ordered):
    type = f.Text(r"[a-z_,]{1,1000}", "event types with commas between them, in at most 1000 characters")


class SizeQuery(f.Input):
    size = f.WholeInUrl(
        0, MAX_INTEGER, load_default=None, metadata={"description": "The stream as it was at this size."}
    )


class SliceQuery(SizeQuery, f.InPeriod):
    first_round = f.WholeInUrl(1, MAX_INTEGER)
    last_round = f.WholeInUrl(1, MAX_INTEGER)


class LedgerSchema(Schema):
    balance = fields.Integer(required=True)
    entry = fields.Integer(required=True)


class EventSchema(Schema):
    at = fields.Integer(required=True)
    data = fields.Dict(required=True)
    ledger = fields.Nested(LedgerSchema)
    seq = fields.Integer(required=True)
    type = fields.String(required=True)


class EventsSchema(Schema):
    events = fields.List(fields.Nested(EventSchema), required=True)
    next = f.nullable(fields.Integer)


def _events_named(names: str | None, kind: str) -> list[type[Event]]:
    known = EVENTS_BY_STREAM[kind]
    try:
        return [known[name] for name in names.split(",")] if names else []
    except KeyError as error:
        raise invalid("type", f"a {kind} stream has no {error}; it has {', '.join(known)}") from None


def _add_routes(kind: str, prefix: str, stream_of: Callable[..., str]) -> None:
    @routes.add(
        f"GET {prefix}/events", "auditor", EventsSchema, name=f"list_{kind}_events", query=EventsQuery
    )
    def events(service: Service, caller: Caller, *path: str, query: dict[str, Any]) -> Response:
        """List the events after a sequence number, byte for byte as they are stored.

        With `type`, a page searches at most 10,000 events, so it can be short or empty and still have a `next`.
        With `order=newest`, pages run backwards from the latest event. In either order, send `next` as `after`.
        """
        wanted, newest_first = _events_named(query.get("type"), kind), query["order"] == "newest"
        lines, following = exports.read_events(
            service, caller, stream_of(*path), query["after"], query["limit"], wanted, newest_first
        )
        body = msgspec.json.encode({"events": list(map(msgspec.Raw, lines)), "next": following})
        return Response(body + b"\n", mimetype="application/json")

    @routes.add(
        f"GET {prefix}/checkpoint", "auditor", _TEXT, name=f"read_{kind}_checkpoint", media_type="text/plain"
    )
    def checkpoint(service: Service, caller: Caller, *path: str) -> Response:
        """Get a signed checkpoint that covers every acknowledged event."""
        return Response(exports.read_checkpoint(service, caller, stream_of(*path)), mimetype="text/plain")

    query = SliceQuery if kind == "table" else SizeQuery

    @routes.add(
        f"GET {prefix}/export", "auditor", _TEXT, name=f"export_{kind}", query=query, media_type=_JSON_LINES
    )
    def export(service: Service, caller: Caller, *path: str, query: dict[str, Any]) -> Response:
        """Export every acknowledged event with a signed checkpoint, for `sabot verify`.

        For a table, you can give a range of rounds or a period. The export is then a slice: the whole shoes that
        contain those rounds.
        """
        if (size := query.pop("size")) is not None and query:
            raise invalid("size", "cannot be combined with rounds or a period")
        if query:
            numbers = range(query.get("first_round", 1), query.get("last_round", MAX_INTEGER) + 1)
            chunks = exports.export_slice(service, caller, path[0], numbers, f.period_of(query))
        else:
            chunks = exports.export(service, caller, stream_of(*path), size)
        # As an attachment, it is saved untouched. Swagger UI would otherwise try to show it as one JSON value.
        headers = {"Content-Disposition": f"attachment; filename={'-'.join((kind, *path))}.jsonl"}
        return Response(chunks, headers=headers, content_type=f"{_JSON_LINES}; charset=utf-8")


for each in STREAMS:
    _add_routes(*each)


@routes.add("GET /manifest", "auditor", _TEXT, media_type="text/plain")
def read_manifest(service: Service, caller: Caller) -> Response:
    """Get a signed list of the size and Merkle root of every stream at one instant.

    For a consistent set of exports, export each stream with the `size` that the manifest gives.
    """
    return Response(exports.read_manifest(service, caller), mimetype="text/plain")


@routes.add("GET /export", "auditor", _BINARY, query=f.InPeriod, media_type="application/zip")
def export_operator(service: Service, caller: Caller, query: dict[str, Any]) -> Response:
    """Export the whole operator as one zip: a manifest, every stream at the manifest's instant, and refused bets.

    These are the files that `sabot export` writes. Play can go on during the download. With `from` or `to`, the zip
    holds that period's manifest and slices.
    """
    headers = {"Content-Disposition": f"attachment; filename={caller.operator}.zip"}
    return Response(
        operator_zip.export_operator(service, caller, f.period_of(query)),
        headers=headers,
        mimetype="application/zip",
    )
