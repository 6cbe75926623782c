"""A period's manifest, and slices of any stream: what an auditor needs to check one day at the cost of one day."""

from collections.abc import Callable
from typing import Any

from flask import Response
from marshmallow import ValidationError, validates_schema

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.app.history import periods
from sabot.app.service import Caller, Service
from sabot.ids import MAX_INTEGER
from sabot.log.export import MAX_TIES
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream

routes = Routes("periods", "One period of the log, without the history before it.")

_TEXT = {"type": "string"}
_JSON_LINES = "application/x-ndjson"
_SIZE = "(?:0|[1-9][0-9]{0,15})"


class SeqQuery(f.Input):
    first_seq = f.WholeInUrl(1, MAX_INTEGER, required=True)
    last_seq = f.WholeInUrl(
        0,
        MAX_INTEGER,
        required=True,
        metadata={"description": "One less than `first_seq` gives a slice with no events."},
    )
    ties = f.Text(
        rf"{_SIZE}(?:,{_SIZE}){{0,{MAX_TIES - 1}}}", f"up to {MAX_TIES} sizes with commas between them"
    )
    widen = f.one_of("true", "false", load_default="false")

    @validates_schema
    def _is_in_order(self, loaded: dict[str, Any], **_: object) -> None:
        if loaded["last_seq"] < loaded["first_seq"] - 1:
            raise ValidationError("may be at most one less than `first_seq`", "last_seq")


@routes.add("GET /period", "auditor", _TEXT, query=f.InPeriod, media_type="text/plain")
def read_period(service: Service, caller: Caller, query: dict[str, Any]) -> Response:
    """Get a period's signed manifest: each stream's size before the period, and its size and root at the end.

    `from` and `to` are capped at the present, and the manifest gives the times that apply. No later event can fall
    before its end.
    """
    return Response(periods.read_period(service, caller, *f.period_of(query)), mimetype="text/plain")


def _add_route(kind: str, prefix: str, stream_of: Callable[..., str]) -> None:
    @routes.add(
        f"GET {prefix}/slice", "auditor", _TEXT, name=f"slice_{kind}", query=SeqQuery, media_type=_JSON_LINES
    )
    def export_slice(service: Service, caller: Caller, *path: str, query: dict[str, Any]) -> Response:
        """Export the events from `first_seq` to `last_seq`, under the stream's present checkpoint.

        For each size in `ties` that the stream has reached, the slice proves that the checkpoint extends it. With
        `widen=true`, the slice also holds the events around these that `sabot verify` needs to check them.
        """
        ties = [int(each) for each in query["ties"].split(",")] if "ties" in query else []
        taken = periods.take_slice(
            service,
            caller,
            stream_of(*path),
            query["first_seq"],
            query["last_seq"],
            ties,
            query["widen"] == "true",
        )
        headers = {"Content-Disposition": f"attachment; filename={'-'.join((kind, *path))}.jsonl"}
        return Response(taken.chunks(), headers=headers, content_type=f"{_JSON_LINES}; charset=utf-8")


_add_route("table", "/tables/<table>", table_stream)
_add_route("cashier", "/cashier", lambda: CASHIER)
_add_route("house", "/house", lambda: HOUSE)
_add_route("anchors", "/anchors", lambda: ANCHORS)
