"""Every error as an RFC 9457 problem."""

import logging

import msgspec
from flask import Flask, Response
from marshmallow import Schema, ValidationError, fields
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from sabot.api.fields import faults
from sabot.errors import Code, Refusal
from sabot.store.connection import StoreError

MEDIA_TYPE = "application/problem+json"

_CODES_BY_STATUS = {
    400: [Code.MALFORMED_REQUEST, Code.IDEMPOTENCY_KEY_MISSING],
    401: [Code.UNAUTHORIZED],
    403: [Code.FORBIDDEN],
    404: [
        Code.ROUTE_NOT_FOUND,
        Code.TABLE_NOT_FOUND,
        Code.ROUND_NOT_FOUND,
        Code.BET_NOT_FOUND,
        Code.SHOE_NOT_FOUND,
        Code.AUDIT_NOT_FOUND,
        Code.PLAYER_NOT_FOUND,
        Code.KEY_NOT_FOUND,
        Code.WEBHOOK_NOT_FOUND,
    ],
    405: [Code.METHOD_NOT_ALLOWED],
    409: [
        Code.TABLE_EXISTS,
        Code.ROUND_IN_PLAY,
        Code.BETTING_CLOSED,
        Code.ROUND_VOIDED,
        Code.ROUND_NOT_VOIDABLE,
        Code.ROUND_NOT_ABANDONABLE,
        Code.SECRET_LOST,
        Code.COMMITMENT_OUTDATED,
        Code.TOO_MANY_CLIENT_SEEDS,
        Code.INSUFFICIENT_FUNDS,
        Code.BALANCE_TOO_LARGE,
        Code.SPOT_LIMIT_REACHED,
        Code.SPOT_CLOSED,
        Code.BOTH_HANDS_BACKED,
        Code.TABLE_LIMIT_REACHED,
        Code.TABLE_PAUSED,
        Code.TABLE_CLOSED,
        Code.TABLE_IS_TIMED,
        Code.TABLE_HAS_NO_SEATS,
        Code.TABLE_FULL,
        Code.SEAT_TAKEN,
        Code.ALREADY_SEATED,
        Code.NOT_SEATED,
        Code.NOT_SHOE_HOLDER,
        Code.ROUND_NOT_DEALT,
        Code.TOO_MANY_AUDITS,
        Code.AUDIT_NOT_DONE,
        Code.PLAYER_EXCLUDED,
        Code.PLAYER_SUSPENDED,
        Code.PLAYER_LIMIT_REACHED,
        Code.EXCLUSION_STANDS,
        Code.PLAY_SUSPENDED,
        Code.WRONG_WALLET_MODE,
        Code.WALLET_REFUSED,
        Code.CURRENCY_EXISTS,
        Code.TOO_MANY,
    ],
    413: [Code.BODY_TOO_LARGE],
    415: [Code.UNSUPPORTED_MEDIA_TYPE],
    422: [
        Code.INVALID_REQUEST,
        Code.IDEMPOTENCY_KEY_REUSED,
        Code.SPOT_NOT_OFFERED,
        Code.CURRENCY_NOT_ACCEPTED,
        Code.STAKE_BELOW_MINIMUM,
        Code.STAKE_ABOVE_MAXIMUM,
        Code.STAKE_NEEDS_ROUNDING,
        Code.EDGE_NOT_ACKNOWLEDGED,
    ],
    429: [Code.RATE_LIMITED],
    500: [Code.INTERNAL_ERROR],
    503: [
        Code.STORE_UNAVAILABLE,
        Code.SECRET_UNAVAILABLE,
        Code.TABLE_BUSY,
        Code.OPERATOR_FROZEN,
        Code.REBUILD_NEEDED,
        Code.WALLET_UNAVAILABLE,
        Code.TOO_MANY_WATCHERS,
    ],
}
STATUS = {code: status for status, codes in _CODES_BY_STATUS.items() for code in codes}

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
    code = fields.String(required=True, metadata={"description": "Stable; switch on this."})
    errors = fields.List(fields.Nested(FieldFaultSchema), metadata={"description": "The inputs at fault."})


def problem_body(code: Code, *causes: tuple[str | None, str]) -> dict[str, object]:
    """Each cause is the field at fault, if there is one, and what is wrong."""
    shown = [(field and field[:_MAX_FIELD_CHARACTERS], detail) for field, detail in causes[:_MAX_FAULTS]]
    body: dict[str, object] = {
        "type": f"urn:sabot:problem:{code}",
        "title": code.replace("_", " ").capitalize(),
        "status": STATUS[code],
        "detail": "; ".join(f"{field}: {detail}" if field else detail for field, detail in shown),
        "code": code,
    }
    if errors := [{"field": field, "detail": detail} for field, detail in shown if field]:
        body["errors"] = errors
    return body


def problem(code: Code, *causes: tuple[str | None, str], retry_after: int = 1) -> Response:
    response = Response(
        msgspec.json.encode(problem_body(code, *causes)) + b"\n", STATUS[code], mimetype=MEDIA_TYPE
    )
    if STATUS[code] == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if STATUS[code] in (429, 503):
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
    return problem(error.code, (error.field, error.detail), retry_after=getattr(error, "retry_after", 1))


def store_failed(error: Exception) -> Response:
    log.warning("the store failed: %s", error)
    detail = "the store did not answer, so the outcome is unknown; send the same request again"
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
