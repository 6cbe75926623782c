"""Limits that uvicorn lacks, so that silent or slow clients can use up neither sockets nor memory."""

import asyncio
import resource
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import ClassVar, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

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


class Connection(HttpToolsProtocol):
    on_shutdown: ClassVar[Callable[[], None]]
    # The connections that have not sent a whole head of their next request, oldest first, and since when.
    _idle: ClassVar[OrderedDict["Connection", float]] = OrderedDict()
    _head_bytes: int | None = None
    _stalled: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Corked(transport)))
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
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response(f"The request's line and headers are over {MAX_HEAD_BYTES} bytes.")

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            raise ValueError("too many pipelined requests")
        self._head_bytes = None
        self._idle.pop(self, None)
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline and not self.transport.is_closing():
            self._idle[self] = time.monotonic()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._stalled = self.loop.call_later(STALLED_SECONDS, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        self._stop_timing()
        super().resume_writing()

    def _stop_timing(self) -> None:
        if self._stalled:
            self._stalled.cancel()

    def shutdown(self) -> None:
        Connection.on_shutdown()
        super().shutdown()
