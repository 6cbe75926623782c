"""Every error as an RFC 9457 problem."""

import logging

import msgspec
from flask import Flask, Response
from marshmallow import Schema, ValidationError, fields
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from sabot.api.fields import faults
from sabot.errors import Code, Refusal
from sabot.store.connection import StoreError
from sabot.store.server_clock import ClockInDoubt

MEDIA_TYPE = "application/problem+json"

_MAX_FAULTS = 20
_MAX_FIELD_CHARACTERS = 200

log = logging.getLogger("sabot.api")


class FieldFaultSchema(Schema):
    field = fields.String(required=True)
    detail = fields.String(required=True)


class ProblemSchema(Schema):
    type = fields.String(required=True)
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(required=True)
    code = fields.String(
        required=True, metadata={"description": "Names the error for programs. It never changes."}
    )
    errors = fields.List(fields.Nested(FieldFaultSchema), metadata={"description": "The inputs at fault."})
    facts = fields.Dict(metadata={"description": "The figures in `detail`, for a page that words it anew."})


def problem_body(code: Code, *causes: tuple[str | None, str]) -> dict[str, object]:
    """Build a problem's body. Each cause is a pair: the field at fault, or None, and what is wrong."""
    shown = [(field and field[:_MAX_FIELD_CHARACTERS], detail) for field, detail in causes[:_MAX_FAULTS]]
    body: dict[str, object] = {
        "type": f"urn:sabot:problem:{code}",
        "title": code.replace("_", " ").capitalize(),
        "status": code.status,
        "detail": "; ".join(f"{field}: {detail}" if field else detail for field, detail in shown),
        "code": code,
    }
    if errors := [{"field": field, "detail": detail} for field, detail in shown if field]:
        body["errors"] = errors
    return body


def refusal_body(refusal: Refusal) -> dict[str, object]:
    body = problem_body(refusal.code, (refusal.field, refusal.detail))
    return body | {"facts": refusal.facts} if refusal.facts else body


def problem(code: Code, *causes: tuple[str | None, str]) -> Response:
    return _response(code, problem_body(code, *causes))


def _response(code: Code, body: dict[str, object], retry_after: int = 1) -> Response:
    response = Response(msgspec.json.encode(body) + b"\n", code.status, mimetype=MEDIA_TYPE)
    if code.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if code.status in (429, 503):
        response.headers["Retry-After"] = str(retry_after)
    return response


def answer_with_problems(app: Flask) -> None:
    app.register_error_handler(Refusal, refused)
    app.register_error_handler(
        ValidationError, lambda error: problem(Code.INVALID_REQUEST, *faults(error.messages))
    )
    app.register_error_handler(StoreError, store_failed)
    app.register_error_handler(HTTPException, _not_routed)
    app.register_error_handler(Exception, _crashed)


def refused(error: Refusal) -> Response:
    if error.code == Code.REBUILD_NEEDED:
        log.error("%s", error)
    return _response(error.code, refusal_body(error), getattr(error, "retry_after", 1))


def store_failed(error: Exception) -> Response:
    log.warning("the store failed: %s", error)
    cause = "the store's clock has jumped" if isinstance(error, ClockInDoubt) else "the store did not answer"
    detail = f"{cause}, so the outcome is unknown; send the same request again"
    return problem(Code.STORE_UNAVAILABLE, (None, detail))


def _not_routed(error: HTTPException) -> Response:
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = problem(Code.METHOD_NOT_ALLOWED, (None, f"this route takes {allowed}"))
        response.headers["Allow"] = allowed
        return response
    if error.code == 404:
        return problem(Code.ROUTE_NOT_FOUND, (None, "there is no such route; /docs lists them"))
    return problem(Code.MALFORMED_REQUEST, (None, error.description or error.name))


def _crashed(error: Exception) -> Response:
    log.error("a request failed", exc_info=error)
    return problem(Code.INTERNAL_ERROR, (None, "the outcome is unknown; send the same request again"))
