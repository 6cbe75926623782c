"""A small client of Sabot's own API. It goes straight to the host, never through a proxy."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from sabot.errors import Unusable

TIMEOUT_SECONDS = 20


class Client:
    def __init__(self, url: str, key: str = "") -> None:
        self._address = urlsplit(url).netloc
        self._key = key

    def is_ready(self) -> bool:
        try:
            self.fetch("GET", "/readyz")
        except Unusable:
            return False
        return True

    def post(self, path: str, body: object = None, retry_key: str | None = None) -> Any:
        return json.loads(self.fetch("POST", path, {} if body is None else body, retry_key))

    def fetch(self, method: str, path: str, body: object = None, retry_key: str | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        if retry_key:
            headers["Idempotency-Key"] = retry_key
        try:
            with closing(HTTPConnection(self._address, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                response = connection.getresponse()
                content = response.read()
        except (OSError, HTTPException) as error:
            raise Unusable(f"{method} {path} got no answer from {self._address}: {error}") from None
        if response.status >= 300:
            raise Unusable(f"{method} {path} got {response.status}: {content[:500].decode(errors='replace')}")
        return content
