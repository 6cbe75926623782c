"""Reads a request strictly, before any schema sees it."""

import re
from typing import Any, NoReturn

from flask import Request, g, request
from marshmallow import RAISE, Schema, ValidationError
from webargs.flaskparser import FlaskParser

from sabot import canonical
from sabot.errors import Code, Refusal, invalid
from sabot.house.keys import is_session
from sabot.house.retries import Retry

MAX_BODY_BYTES = 64 * 1024
RETRY_HEADER = "Idempotency-Key"
RETRY_KEY = r"[\x20-\x7e]{1,255}"


class StrictParser(FlaskParser):
    DEFAULT_UNKNOWN_BY_LOCATION = {"json": RAISE, "query": RAISE}

    def load_json(self, req: Request, schema: Schema) -> Any:
        body = request_body()
        if not body:
            return {}
        if not req.is_json:
            raise Refusal(Code.UNSUPPORTED_MEDIA_TYPE, "must be application/json", "Content-Type")
        try:
            parsed = canonical.parse(body)
        except canonical.BadJson as error:
            raise Refusal(Code.MALFORMED_REQUEST, error.cause, error.path or "body") from None
        if not isinstance(parsed, dict):
            raise invalid("body", "must be a JSON object")
        return parsed

    def load_querystring(self, req: Request, schema: Schema) -> Any:
        for name, values in req.args.lists():
            if len(values) > 1:
                raise invalid(name, "is given more than once")
        return {name: value for name, value in req.args.items() if name != "token" or not is_session(value)}

    def handle_error(self, error: ValidationError, *_: object, **__: object) -> NoReturn:
        (messages,) = error.normalized_messages().values()
        raise ValidationError(messages)


def request_body() -> bytes:
    if "body" not in g:
        g.body, most = b"", g.get("max_body_bytes", MAX_BODY_BYTES)
        # A chunked body states no length.
        while max(len(g.body), request.content_length or 0) <= most and (
            more := request.stream.read(most + 1)
        ):
            g.body += more
        if max(len(g.body), request.content_length or 0) > most:
            raise Refusal(Code.BODY_TOO_LARGE, f"must be at most {most} bytes", "body")
    return bytes(g.body)


def bearer_key() -> str:
    """A link or EventSource cannot set a header, so a GET's URL may hold a session's token, but no API key."""
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return key.strip()
    token = request.args.get("token", "")
    return token if request.method == "GET" and is_session(token) else ""


def retry_key() -> str:
    key = request.headers.get(RETRY_HEADER)
    if key is None:
        detail = "a call that moves money needs this header: any unique text, the same on every retry"
        raise Refusal(Code.IDEMPOTENCY_KEY_MISSING, detail, RETRY_HEADER)
    if not re.fullmatch(RETRY_KEY, key):
        raise invalid(RETRY_HEADER, "must be 1 to 255 printable ASCII characters")
    return key


def optional_retry(body: object) -> Retry | None:
    # Players choose their own keys, so each has their own scope, apart from that of their money keys.
    scope = g.caller.session and f"session {g.caller.session.player_id}"
    return Retry.of(retry_key(), [request.path, body], scope) if RETRY_HEADER in request.headers else None
