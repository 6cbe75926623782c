"""The security, caching and CORS headers of every reply."""

from collections.abc import Container

Headers = list[tuple[bytes, bytes]]

_ALWAYS = [(b"X-Content-Type-Options", b"nosniff"), (b"Vary", b"Origin")]
_CORS = [
    (
        b"Access-Control-Allow-Headers",
        b"Authorization, Content-Type, Idempotency-Key, If-None-Match, Last-Event-ID, X-Request-Id",
    ),
    (b"Access-Control-Expose-Headers", b"ETag, Retry-After, X-Request-Id"),
    (b"Access-Control-Max-Age", b"600"),
]


def with_edge_headers(headers: Headers, origin: str | None, allowed_origins: Container[str]) -> Headers:
    if b"Cache-Control" not in dict(headers):
        headers = [*headers, (b"Cache-Control", b"no-store")]
    if origin and origin in allowed_origins:
        headers = [*headers, (b"Access-Control-Allow-Origin", origin.encode()), *_CORS]
    return headers + _ALWAYS
