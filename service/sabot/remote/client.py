"""A small client of Sabot's own API. It goes straight to the host: no proxy, and no redirect is followed."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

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
        # Imported here, so that commands that only read files start quickly.
        import urllib3

        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            parts = urllib3.util.Url()
        if not is_url(url) or not parts.host or parts.auth or parts.query:
            raise Unusable(
                "a server's URL looks like https://host or http://127.0.0.1:8416, with no user or query"
            )
        if not (key.isascii() and key.isprintable()):
            raise Unusable("the API key holds a character that no key has")
        # The server may close a kept connection at any moment. urllib3 then repeats a GET, but never a POST.
        once = urllib3.Retry(1, connect=0, other=0, respect_retry_after_header=False)
        self._pool = urllib3.connection_from_url(url, timeout=TIMEOUT_SECONDS, retries=once, maxsize=16)
        self._base = (parts.path or "").rstrip("/").removesuffix("/v1")
        self._headers = {"Authorization": f"Bearer {key}", "User-Agent": "sabot"}

    def is_ready(self) -> bool:
        try:
            self.fetch("GET", "/readyz")
        except Unusable:
            return False
        return True

    def get(self, path: str, **query: object) -> Any:
        return _json(self.fetch("GET", with_query(path, query)))

    def pages(self, path: str, name: str, after: object = None, **query: object) -> Iterator[Any]:
        """Yield every item of a paginated list."""
        while True:
            page = self.get(path, **query, after=after, limit=1000)
            yield from page[name]
            if page["next"] in (None, after):
                return
            after = page["next"]

    def post(self, path: str, body: object = None, idempotency_key: str | None = None) -> Any:
        return _json(self.fetch("POST", path, {} if body is None else body, idempotency_key))

    def fetch(self, method: str, path: str, body: object = None, idempotency_key: str | None = None) -> bytes:
        content = bytearray()
        for chunk in self.stream(method, path, body, idempotency_key):
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise Unusable(f"{method} {path} got more than {MAX_REPLY_BYTES} bytes")
        return bytes(content)

    def lines(self, path: str, **query: object) -> Iterator[bytes]:
        """Yield each line of a streamed reply as soon as it arrives."""
        rest = b""
        for chunk in self.stream("GET", with_query(path, query)):
            *whole, rest = (rest + chunk).split(b"\n")
            yield from whole
            if len(rest) > MAX_LINE_BYTES:
                raise Unusable(f"GET {path} got a line of more than {MAX_LINE_BYTES} bytes")

    def stream(
        self, method: str, path: str, body: object = None, idempotency_key: str | None = None
    ) -> Iterator[bytes]:
        from urllib3.exceptions import HTTPError

        what = f"{method} {path.partition('?')[0]}"
        headers = self._headers | ({"Idempotency-Key": idempotency_key} if idempotency_key else {})
        try:
            with self._pool.request(
                method, self._base + path, json=body, headers=headers, redirect=False, preload_content=False
            ) as response:
                if response.status >= 300:
                    raise _refused(
                        f"{what} got {response.status}", response.read(10_000, decode_content=False)
                    )
                while chunk := response.read1(1 << 16, decode_content=False):
                    yield chunk
        except (HTTPError, UnicodeError) as error:
            reason = error.__context__ or error
            raise Unusable(
                f"{what} got no whole answer from {self._pool.host}: {reason.__cause__ or reason}"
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
