"""A small client of Sabot's own API. It goes straight to the host: no proxy, and no redirect is followed."""

import json
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection, IncompleteRead
from typing import Any
from urllib.parse import urlencode, urlsplit

from sabot.errors import Unusable
from sabot.log.textfile import MAX_LINE_BYTES

TIMEOUT_SECONDS = 60
MAX_REPLY_BYTES = 64 << 20


class Refused(Unusable):
    """The server answered with a problem."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


class Client:
    def __init__(self, url: str, key: str = "") -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
        except ValueError:
            self._host = ""
        if not is_url(url) or not self._host or parts.username or parts.query:
            raise Unusable(
                "a server's URL looks like https://host or http://127.0.0.1:8416, with no user or query"
            )
        if not (key.isascii() and key.isprintable()):
            raise Unusable("the API key holds a character that no key has")
        self._connection = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._base = parts.path.rstrip("/").removesuffix("/v1")
        self._key = key

    def is_ready(self) -> bool:
        try:
            self.fetch("GET", "/readyz")
        except Unusable:
            return False
        return True

    def get(self, path: str, **query: object) -> Any:
        return _json(self.fetch("GET", with_query(path, query)))

    def pages(self, path: str, name: str, **query: object) -> Iterator[Any]:
        """Every item of a list."""
        after = None
        while True:
            page = self.get(path, **query, after=after, limit=1000)
            yield from page[name]
            if page["next"] in (None, after):
                return
            after = page["next"]

    def post(self, path: str, body: object = None, retry_key: str | None = None) -> Any:
        return _json(self.fetch("POST", path, {} if body is None else body, retry_key))

    def fetch(self, method: str, path: str, body: object = None, retry_key: str | None = None) -> bytes:
        content = bytearray()
        for chunk in self.stream(method, path, body, retry_key):
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise Unusable(f"{method} {path} got more than {MAX_REPLY_BYTES} bytes")
        return bytes(content)

    def lines(self, path: str, **query: object) -> Iterator[bytes]:
        """Each as soon as it has come."""
        rest = b""
        for chunk in self.stream("GET", with_query(path, query)):
            *whole, rest = (rest + chunk).split(b"\n")
            yield from whole
            if len(rest) > MAX_LINE_BYTES:
                raise Unusable(f"GET {path} got a line of more than {MAX_LINE_BYTES} bytes")

    def stream(
        self, method: str, path: str, body: object = None, retry_key: str | None = None
    ) -> Iterator[bytes]:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        if retry_key:
            headers["Idempotency-Key"] = retry_key
        try:
            with closing(self._connection(self._host, self._port, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request(
                    method, self._base + path, None if body is None else json.dumps(body), headers
                )
                response = connection.getresponse()
                if response.status >= 300:
                    raise _refused(
                        f"{method} {path.partition('?')[0]} got {response.status}", response.read(10_000)
                    )
                while chunk := response.read1(1 << 16):
                    yield chunk
                if response.length:
                    raise IncompleteRead(b"", response.length)
        except (OSError, HTTPException, UnicodeError) as error:
            raise Unusable(
                f"{method} {path.partition('?')[0]} got no whole answer from {self._host}: {error}"
            ) from None


def with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise Unusable("the server's answer is not JSON; is this Sabot's address?") from None


def _refused(what: str, content: bytes) -> Refused:
    try:
        problem = json.loads(content)
        return Refused(f"{what}: {problem['detail']}", problem["code"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return Refused(f"{what}; is this Sabot's address?", "")
