"""Serves the reference wallet from memory, and injects faults with the configured probabilities."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

from sabot import canonical
from sabot.remote.wallet import TIMEOUT_SECONDS, is_signed
from sabot.walletkit.books import Books, Request

FAULTS = {
    "error": "answers RS_ERROR_UNKNOWN and does nothing",
    "timeout": "does it, and answers after the caller has given up",
    "drop": "does it, and hangs up without an answer",
    "duplicate": "gets the request twice",
    "reorder": "gets the request only after the caller has given up and sent its rollback",
    "garbage": "does it, and answers with something that is not JSON",
    "wrong_uuid": "does it, and answers with another request_uuid",
    "wrong_currency": "does it, and answers in another currency",
}

_MAX_BODY_BYTES = 64 * 1024


class WalletServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(
        self, address: tuple[str, int], books: Books, faults: Mapping[str, float], seed: int | None = None
    ) -> None:
        super().__init__(address, _Handler)
        self.books = books
        self.faults = faults
        self.key: RSAPublicKey | None = None
        self.header = books.dialect.header
        self.injected: Counter[str] = Counter()
        self.lock = threading.Lock()
        self._dice = random.Random(seed)

    def pick_fault(self) -> str | None:
        with self.lock:
            fault = next((name for name, chance in self.faults.items() if self._dice.random() < chance), None)
            self.injected.update([fault] if fault else [])
            return fault

    def apply(self, call: str, request: Request) -> Request:
        with self.lock:
            return self.books.answer(call, request)


class _Handler(BaseHTTPRequestHandler):
    server: WalletServer
    timeout = 10
    # HTTP/1.1 keeps connections alive. With Nagle's algorithm, each reply's body would then wait for an ACK.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def parse_request(self) -> bool:
        """Once the server is closed, drop its keep-alive connections instead of answering."""
        self.close_connection = self.server.socket.fileno() < 0
        return not self.close_connection and super().parse_request()

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because a line for every call would hide the faults."""

    def do_GET(self) -> None:
        books = self.server.books
        with self.server.lock:
            shown = {
                "balances": books.balances,
                "transactions": books.transactions,
                "injected": self.server.injected,
            }
            content = json.dumps(shown).encode()
        self._send(content, 200) if self.path == "/books" else self._send(b"{}", 404)

    def do_POST(self) -> None:
        server = self.server
        call = next((name for name, path in server.books.dialect.paths.items() if path == self.path), "")
        length = self.headers.get("Content-Length", "")
        if not call or not length.isdecimal() or int(length[:9]) > _MAX_BODY_BYTES:
            return self._send(b"{}", 400)
        body, request = self.rfile.read(int(length)), {}
        with suppress(canonical.BadJson):
            request = parsed if isinstance(parsed := canonical.parse(body), dict) else {}
        refusal = {"request_uuid": request.get("request_uuid")}
        if server.key and not is_signed(server.key, body, self.headers.get(server.header, "")):
            return self._send(json.dumps(refusal | {"status": "RS_ERROR_INVALID_SIGNATURE"}).encode())
        fault = server.pick_fault()
        time.sleep((TIMEOUT_SECONDS + 1) * (fault == "reorder"))
        reply = refusal | {"status": "RS_ERROR_UNKNOWN"} if fault == "error" else server.apply(call, request)
        if fault == "duplicate":
            reply = server.apply(call, request)
        time.sleep((TIMEOUT_SECONDS + 1) * (fault == "timeout"))
        reply |= {"wrong_uuid": {"request_uuid": "another"}, "wrong_currency": {"currency": "XXX"}}.get(
            fault or "", {}
        )
        if fault == "drop":
            self.close_connection = True
        else:
            self._send(b"<html>Bad gateway" if fault == "garbage" else json.dumps(reply).encode())
        return None

    def _send(self, content: bytes, status: int = 200) -> None:
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            if status != 200:
                # The request's body may be unread, and would be taken for the next request.
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)
