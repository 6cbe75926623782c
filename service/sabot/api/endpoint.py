"""One declaration gives a route its authentication, its validation and its place in the OpenAPI document."""

import inspect
import re
from collections.abc import Callable
from functools import cache, wraps
from http import HTTPStatus
from typing import Any, Literal, TypeVar, cast

import flask_smorest
from flask import Response, current_app, g, request
from marshmallow import Schema, ValidationError, fields

from sabot import canonical, ids
from sabot.api import fields as f
from sabot.api.parsing import (
    IDEMPOTENCY_HEADER,
    IDEMPOTENCY_KEY,
    MAX_BODY_BYTES,
    bearer_key,
    client_address,
    json_of_request,
    query_of_request,
)
from sabot.api.problems import MEDIA_TYPE, ProblemSchema
from sabot.app.operators.authentication import authenticate
from sabot.app.operators.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.app.tables.free_play import spend_free_play
from sabot.errors import Code, Refusal
from sabot.house.keys import Role
from sabot.table.betting import for_staff

View = TypeVar("View", bound=Callable[..., object])

_PATH_FIELDS: dict[str, fields.Field[Any]] = {
    "table": f.table_id(),
    "round": f.WholeInUrl(1, ids.MAX_INTEGER),
    "shoe": f.WholeInUrl(1, ids.MAX_INTEGER),
    "player_id": f.player_id(),
    "audit": f.Text(r"[0-9a-f]{32}", "an audit's id"),
    "key": f.Text(r"[0-9a-f]{16}", "a key_id"),
    "approval": f.Text(r"[0-9a-f]{32}", "an approval's id"),
    "seq": f.WholeInUrl(1, ids.MAX_INTEGER),
    "webhook": f.Text(r"[0-9a-f]{32}", "a webhook's id"),
    "bet": f.Text(r"[\s\S]{1,128}", "a bet's id"),
}
PROBLEM_RESPONSES = {
    status: {"description": "A problem; see its `code`.", "content": {MEDIA_TYPE: {"schema": ProblemSchema}}}
    for status in ("4XX", "5XX")
}
_OR_PLAYER = ", or a player's session"
_WHO = {"auditor": "any role", "integrator": "integrator or admin", "admin": "admin"}


def current_service() -> Service:
    return cast(Service, current_app.extensions["sabot"])


@cache
def _built(schema: type[Schema]) -> Schema:
    """Building a schema costs more than using it."""
    return schema()


def dump(schema: type[Schema], value: object) -> Any:
    return _built(schema).dump(value)


class _PlainResponse(Response):
    def get_wsgi_response(self, environ: Any) -> Any:
        """Skip Werkzeug's handling of redirects, empty statuses and streams. uvicorn leaves out a HEAD's body."""
        return self.response, self.status, self.headers.to_wsgi_list()


def json_reply(value: object, status: int = 200) -> Response:
    """Build a JSON response.

    A view that returns this response skips its reply schema. For a bet, that saves a tenth of the request's time.
    """
    return _PlainResponse(canonical.encode(value) + b"\n", status, content_type="application/json")


class Routes:
    def __init__(self, tag: str, description: str) -> None:
        self.blueprint = flask_smorest.Blueprint(tag, __name__, url_prefix="/v1", description=description)

    def add(
        self,
        route: str,
        role: Role,
        reply: type[Schema] | dict[str, str],
        *,
        name: str | None = None,
        status: int = 200,
        media_type: str = "application/json",
        body: type[Schema] = f.Nothing,
        query: type[Schema] = f.Nothing,
        idempotency_key: Literal["required", "optional"] = "optional",
        players: bool = False,
        from_memory: bool = False,
        max_body_bytes: int = MAX_BODY_BYTES,
    ) -> Callable[[View], View]:
        """Return a decorator that registers a view for `route`, such as "GET /tables/<table>".

        The view receives the service, the caller, the path's values in order, and `query` and `body` by name.
        `query` is passed only if the route declares one, and `body` only for a POST.

        With `players`, a player's session may also call the route. Every `player_id` in the path or body must then
        be the session's. For `from_memory`, see `authenticate`.
        """
        method, rule = route.split()
        path_names = re.findall(r"<(\w+)>", rule)
        blueprint = self.blueprint

        def declare(view: View) -> View:
            query_schema, body_schema = _built(query), _built(body) if method == "POST" else None

            def call(service: Service, caller: Caller, given: dict[str, str]) -> Response:
                path = {each: f.load_named(each, _PATH_FIELDS[each], given[each]) for each in path_names}
                has_query = query is not f.Nothing
                asked = query_schema.load(query_of_request()) if has_query or request.query_string else {}
                named = {"query": asked} if has_query else {}
                if body_schema is not None:
                    named["body"] = body_schema.load(json_of_request())
                if caller.session:
                    _require_own_player(caller, path, named.get("body", {}))
                    if body_schema is not None and "player_id" in body_schema.fields:
                        named["body"]["player_id"] = caller.session.player_id
                    if caller.session.host and method == "POST":
                        spend_free_play(service, caller.session.host)
                result = view(service, caller, *path.values(), **named)
                if isinstance(result, Response):
                    return result
                return json_reply(result if isinstance(reply, dict) else dump(reply, result), status)

            @wraps(view)
            def guarded(**path: str) -> Response:
                service = current_service()
                caller = g.caller = authenticate(
                    service.store, bearer_key(), role, players, from_memory, client_address()
                )
                g.max_body_bytes = max_body_bytes
                f.is_known_currency.set(
                    lambda code: exponent_of(service.store, caller.operator, code) is not None
                )
                try:
                    return call(service, caller, path)
                except (Refusal, ValidationError) as error:
                    g.caller = caller.confirmed()
                    if isinstance(error, Refusal) and caller.session is None:
                        raise for_staff(error) from None
                    raise

            operation = name or view.__name__
            described = describe(reply, body if method == "POST" else None, status, media_type)
            headers = [_idempotency_parameter(idempotency_key)] if method == "POST" else []
            documented = blueprint.doc(
                operationId=operation,
                description=_description(view, role, players),
                security=[{"apiKey": []}],
                parameters=[{"in": "query", "schema": query}, *headers],
                **described,
            )(guarded)
            parameters = list(map(_path_parameter, path_names))
            blueprint.add_url_rule(rule, operation, documented, methods=[method], parameters=parameters)
            return view

        return declare


def _require_own_player(caller: Caller, *given: dict[str, Any]) -> None:
    if not all(caller.may_see(each["player_id"]) for each in given if "player_id" in each):
        raise Refusal(Code.PLAYER_NOT_FOUND, "the session is another player's", "player_id")


def _path_parameter(name: str) -> dict[str, object]:
    field = _PATH_FIELDS[name]
    schema = {"type": "integer", "minimum": 1}
    if isinstance(field, f.Text):
        schema = {"type": "string", **field.metadata}
    return {"in": "path", "name": name, "schema": schema}


def describe(
    reply: object, body: type[Schema] | None, status: int = 200, media_type: str = "application/json"
) -> dict[str, object]:
    """An operation's body and replies, as arguments for `Blueprint.doc`. apispec converts the schemas in them."""
    success = {"description": HTTPStatus(status).phrase, "content": {media_type: {"schema": reply}}}
    described: dict[str, object] = {
        "responses": {str(status): success, "422": "UNPROCESSABLE_ENTITY", **PROBLEM_RESPONSES}
    }
    if body is not None:
        is_required = any(each.required for each in _built(body).fields.values())
        described["requestBody"] = {
            "required": is_required,
            "content": {"application/json": {"schema": body}},
        }
    return described


def _description(view: Callable[..., object], role: Role, players: bool) -> str:
    more = inspect.cleandoc(view.__doc__ or "").partition("\n")[2].strip()
    return f"{more}\n\nKey: {_WHO[role]}{_OR_PLAYER * players}.".strip()


def _idempotency_parameter(need: str) -> dict[str, object]:
    return {
        "in": "header",
        "name": IDEMPOTENCY_HEADER,
        "required": need == "required",
        "description": "Makes a retry safe: the same key and request return the first answer again.",
        "schema": {"type": "string", "pattern": f"^{IDEMPOTENCY_KEY}$"},
    }
