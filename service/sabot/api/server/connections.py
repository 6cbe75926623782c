"""What uvicorn's HTTP protocol lacks: limits on silent and slow clients, and care for some unusual ones."""

import asyncio
import resource
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import ClassVar, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

MAX_CONNECTIONS = 20_000
# For Redis, wallets and files.
SPARE_FILES = 2000
MAX_HEAD_BYTES = 64 * 1024
MAX_PIPELINED = 16
# Longer than the 60 seconds of common load balancers, which must be the side that closes.
IDLE_SECONDS = 75
# A client that takes none of its reply for this long is cut off.
STALLED_SECONDS = 30

_CORKED_BYTES = 16 * 1024


def _most_connections() -> int:
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return min(MAX_CONNECTIONS, max(files - SPARE_FILES, files // 2)) if files > 0 else MAX_CONNECTIONS


class _Corked:
    """A transport that sends a reply's head and body in one packet. Two cost a tenth of a bet's time."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._unsent = transport, list[bytes]()
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent.append(data)
        if len(data) >= _CORKED_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._unsent and not self.is_closing():
            self._transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def close(self) -> None:
        self._flush()
        self._transport.close()


class _AnyLength(int):
    """Stands for the length of a reply that ends when its connection closes."""

    def __lt__(self, _: int) -> bool:
        return False

    def __sub__(self, _: int) -> "_AnyLength":
        return self


class Connection(HttpToolsProtocol):
    on_shutdown: ClassVar[Callable[[], None]]
    # The connections that have not sent a whole head of their next request, oldest first, and since when.
    _idle: ClassVar[OrderedDict["Connection", float]] = OrderedDict()
    _head_bytes: int | None = None
    _stalled: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Corked(transport)))
        self._unanswered = deque[RequestResponseCycle]()
        self._idle[self] = now = time.monotonic()
        # A full process makes room by dropping the longest idle, so silent clients cannot keep others out.
        excess = len(self.connections) - _most_connections()
        while self._idle and (excess > 0 or next(iter(self._idle.values())) < now - IDLE_SECONDS):
            self.connections.discard(oldest := self._idle.popitem(last=False)[0])
            oldest.transport.abort()
            excess -= 1

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle.pop(self, None)
        self._stop_timing()
        # uvicorn tells only the newest request, so a feed ahead of a pipelined one would never end.
        for cycle in self._unanswered:
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._refuse("The request is not valid HTTP/1.1.")
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(f"The request's line and headers are over {MAX_HEAD_BYTES} bytes.")

    def _parse(self, data: bytes) -> None:
        """Ignore an offer to upgrade, such as curl's to HTTP/2. The parser would skip that request's body."""
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                method, version = self.parser.get_method(), self.parser.get_http_version().encode()
                if method == b"CONNECT":
                    raise httptools.HttpParserError from None
                head = b"".join(b"%s: %s\r\n" % each for each in self.headers if each[0] != b"upgrade")
                data = b"%s %s HTTP/%s\r\n%s\r\n%s" % (
                    method,
                    self.url,
                    version,
                    head,
                    data[upgrade.args[0] :],
                )
                self.parser = httptools.HttpRequestParser(self)

    def _refuse(self, reason: str) -> None:
        """Say nothing while a whole request is unanswered, since a 400 would tell its sender that it was not done."""
        if any(each.response_started or not each.more_body for each in self._unanswered):
            self.transport.abort()
        else:
            self.send_400_response(reason)

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if len(self._unanswered) > MAX_PIPELINED:
            raise ValueError("too many pipelined requests")
        if self.parser.should_upgrade():
            return
        self._head_bytes = None
        self._idle.pop(self, None)
        super().on_headers_complete()
        self._unanswered.append(self.cycle)
        # HTTP/1.0 has no chunks, and is what nginx speaks to a server by default.
        if self.scope["http_version"] == "1.0":
            self.cycle.chunked_encoding, self.cycle.expected_content_length = False, _AnyLength()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        if not self._unanswered and not self.transport.is_closing():
            self._idle[self] = time.monotonic()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._time_progress(None)
        super().pause_writing()

    def _time_progress(self, unsent_before: int | None) -> None:
        if (unsent := self.transport.get_write_buffer_size()) == unsent_before:
            self.transport.abort()
        else:
            self._stalled = self.loop.call_later(STALLED_SECONDS, self._time_progress, unsent)

    def resume_writing(self) -> None:
        self._stop_timing()
        super().resume_writing()

    def _stop_timing(self) -> None:
        if self._stalled:
            self._stalled.cancel()

    def shutdown(self) -> None:
        Connection.on_shutdown()
        super().shutdown()
