"""Replies that depend only on a table's version. Each is worked out once in a process, and has an ETag."""

from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

from flask import Response, request
from marshmallow import Schema

from sabot import canonical
from sabot.api.endpoint import dump
from sabot.app.service import Caller, Service
from sabot.store.derived.tables import read_version


@lru_cache(maxsize=2048)
def _slot(*_: object) -> list[bytes]:
    """An empty list, or the reply's body. Slots of old versions are never asked for again, and so drop out."""
    return []


def once_per_version(
    service: Service, caller: Caller, table_id: str, schema: type[Schema], show: Callable[[], dict[str, Any]]
) -> Response:
    """All keys share one reply, and all players another.

    A table with seats is not kept, because it names its viewer. Nor is an own table, which also depends on its game.
    """
    # The version is read first, so a kept reply is never older than its version.
    version = read_version(service.store, caller.operator, table_id)
    slot = _slot(service, caller.operator, caller.standing, version, request.path, caller.session is None)
    if slot:
        return with_etag(slot[0])
    body = canonical.encode(dump(schema, shown := show())) + b"\n"
    if not (shown.get("seats") or shown.get("player_id")):
        slot.append(body)
    return with_etag(body)


def with_etag(body: bytes) -> Response:
    tag = sha256(body).hexdigest()[:32]
    headers = {"ETag": f'"{tag}"', "Cache-Control": "private, no-cache"}
    if "HTTP_IF_NONE_MATCH" in request.environ and request.if_none_match.contains_weak(tag):
        return Response(status=304, headers=headers)
    return Response(body, headers=headers, content_type="application/json")
