"""Reads a request strictly, before any schema sees it."""

import re
from typing import Any

from flask import g, request

from sabot import canonical
from sabot.errors import Code, Refusal, invalid
from sabot.house.idempotency import Idempotency
from sabot.house.keys import is_session

MAX_BODY_BYTES = 64 * 1024
MAX_BATCH_BYTES = 1 << 20
IDEMPOTENCY_HEADER = "Idempotency-Key"
IDEMPOTENCY_KEY = r"[\x20-\x7e]{1,255}"


def json_of_request() -> dict[str, Any]:
    body = request_body()
    if not body:
        return {}
    if not request.is_json:
        raise Refusal(Code.UNSUPPORTED_MEDIA_TYPE, "must be application/json", "Content-Type")
    try:
        parsed = canonical.parse(body)
    except canonical.BadJson as error:
        raise Refusal(Code.MALFORMED_REQUEST, error.cause, error.path or "body") from None
    if not isinstance(parsed, dict):
        raise invalid("body", "must be a JSON object")
    return parsed


def query_of_request() -> dict[str, str]:
    for name, values in request.args.lists():
        if len(values) > 1:
            raise invalid(name, "is given more than once")
    return {name: value for name, value in request.args.items() if name != "token" or not is_session(value)}


def request_body() -> bytes:
    if (body := g.get("body")) is None:
        environ, most = request.environ, g.get("max_body_bytes", MAX_BODY_BYTES)
        # The gateway has read the body, unless its stated length was too large.
        body = g.body = environ["wsgi.input"].read(most + 1)
        if max(len(body), int(environ.get("CONTENT_LENGTH") or 0)) > most:
            raise Refusal(Code.BODY_TOO_LARGE, f"must be at most {most} bytes", "body")
    return bytes(body)


def bearer_key() -> str:
    """Return the request's API key or session token, or an empty string.

    A link or an EventSource cannot set a header, so a GET may carry a session token in its URL. An API key in the
    URL is never accepted.
    """
    scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return str(key.strip())
    token = request.args.get("token", "")
    return token if request.method == "GET" and is_session(token) else ""


def client_address() -> str:
    return str(request.environ.get("REMOTE_ADDR", ""))


def idempotency_key() -> str:
    key = request.headers.get(IDEMPOTENCY_HEADER)
    if key is None:
        detail = "a call that moves money needs this header: any unique text, the same on every retry"
        raise Refusal(Code.IDEMPOTENCY_KEY_MISSING, detail, IDEMPOTENCY_HEADER)
    if not re.fullmatch(IDEMPOTENCY_KEY, key):
        raise invalid(IDEMPOTENCY_HEADER, "must be 1 to 255 printable ASCII characters")
    return key


def optional_idempotency(body: object) -> Idempotency | None:
    if IDEMPOTENCY_HEADER not in request.headers:
        return None
    # Players choose their own idempotency keys, so each player has a scope. Calls that move money use another.
    scope = g.caller.session and f"session {g.caller.session.player_id}"
    return Idempotency.of(idempotency_key(), [request.path, body], scope)
