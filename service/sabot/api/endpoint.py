"""One declaration gives a route its authentication, its validation and its place in the OpenAPI document."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, TypeVar, cast

import flask_smorest
from flask import current_app, g
from marshmallow import Schema, ValidationError, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.parsing import MAX_BODY_BYTES, RETRY_HEADER, RETRY_KEY, StrictParser, bearer_key
from sabot.api.problems import MEDIA_TYPE, ProblemSchema
from sabot.app.access import authenticate
from sabot.app.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.keys import Role

View = TypeVar("View", bound=Callable[..., object])

_PATH_FIELDS: dict[str, fields.Field[Any]] = {
    "table": f.table_id(),
    "round": f.WholeInUrl(1, ids.MAX_INTEGER),
    "shoe": f.WholeInUrl(1, ids.MAX_INTEGER),
    "player_id": f.player_id(),
    "audit": f.Text(r"[0-9a-f]{32}", "an audit's id"),
    "key": f.Text(r"[0-9a-f]{16}", "a key_id"),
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


class Routes:
    def __init__(self, tag: str, description: str) -> None:
        self.blueprint = flask_smorest.Blueprint(tag, __name__, url_prefix="/v1", description=description)
        self.blueprint.ARGUMENTS_PARSER = StrictParser()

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
        retry_key: Literal["required", "optional"] = "optional",
        players: bool = False,
        max_body_bytes: int = MAX_BODY_BYTES,
    ) -> Callable[[View], View]:
        """The view gets the service, the caller, the path's values in order, and `query` and `body` by name.

        `query` is passed only if the route declares one, and `body` only to a POST. With `players`, a session may
        call too; every `player_id` in the path or body must then be its own.
        """
        method, rule = route.split()
        path_names = re.findall(r"<(\w+)>", rule)
        blueprint = self.blueprint

        def declare(view: View) -> View:
            @wraps(view)
            def call(*arguments: Any) -> object:
                service, caller, path, parsed_query, *parsed_body = arguments
                if caller.session:
                    _hold_to_session(caller, dict(zip(path_names, path, strict=True)), *parsed_body)
                    if parsed_body and "player_id" in body().fields:
                        parsed_body[0]["player_id"] = caller.session.player_id
                named = {"query": parsed_query} if query is not f.Nothing else {}
                return view(
                    service, caller, *path, **named, **({"body": parsed_body[0]} if parsed_body else {})
                )

            inner = blueprint.response(status, reply, content_type=media_type)(call)
            if method == "POST":
                inner = blueprint.arguments(
                    body, required=any(each.required for each in body().fields.values())
                )(inner)
            inner = blueprint.arguments(query, location="query")(inner)

            @wraps(inner)
            def guarded(**path: str) -> object:
                service = current_service()
                caller = g.caller = authenticate(service.store, bearer_key(), role, players)
                g.max_body_bytes = max_body_bytes
                f.is_known_currency.set(
                    lambda code: exponent_of(service.store, caller.operator, code) is not None
                )
                return inner(service, caller, [_path_value(each, path[each]) for each in path_names])

            operation = name or view.__name__
            documented = blueprint.doc(operationId=operation, **_documentation(view, role, players))(guarded)
            if method == "POST":
                # Through `doc` it would replace the query's parameters instead of joining them.
                documented._apidoc["arguments"]["parameters"].append(_retry_parameter(retry_key))
            parameters = list(map(_path_parameter, path_names))
            blueprint.add_url_rule(rule, operation, documented, methods=[method], parameters=parameters)
            return view

        return declare


def _hold_to_session(caller: Caller, *given: dict[str, Any]) -> None:
    if not all(caller.may_see(each["player_id"]) for each in given if "player_id" in each):
        raise Refusal(Code.PLAYER_NOT_FOUND, "the session is another player's", "player_id")


def _path_value(name: str, text: str) -> object:
    try:
        return _PATH_FIELDS[name].deserialize(text)
    except ValidationError as error:
        raise ValidationError({name: error.messages}) from None


def _path_parameter(name: str) -> dict[str, object]:
    field = _PATH_FIELDS[name]
    schema = (
        {"type": "string", **field.metadata}
        if isinstance(field, f.Text)
        else {"type": "integer", "minimum": 1}
    )
    return {"in": "path", "name": name, "schema": schema}


def _documentation(view: Callable[..., object], role: Role, players: bool) -> dict[str, object]:
    more = inspect.cleandoc(view.__doc__ or "").partition("\n")[2].strip()
    return {
        "description": f"{more}\n\nKey: {_WHO[role]}{_OR_PLAYER * players}.".strip(),
        "security": [{"apiKey": []}],
        "responses": PROBLEM_RESPONSES,
    }


def _retry_parameter(need: str) -> dict[str, object]:
    return {
        "in": "header",
        "name": RETRY_HEADER,
        "required": need == "required",
        "description": "The same key and request get the first answer again.",
        "schema": {"type": "string", "pattern": f"^{RETRY_KEY}$"},
    }
