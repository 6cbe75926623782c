"""The ASGI application: it reads a request whole, has Flask answer it on a thread, and writes the reply.

No thread ever waits for a client. Bodies are read and replies are written on the event loop, and so are the feeds.
"""

import asyncio
import io
import re
import sys
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack, aclosing, suppress
from functools import partial
from typing import Any
from urllib.parse import unquote_to_bytes

from flask import Flask, Response

from sabot.api.live.hub import WATCH, Hub, Watch
from sabot.api.observing import Observer
from sabot.api.parsing import MAX_BATCH_BYTES, MAX_BODY_BYTES
from sabot.api.problems import problem
from sabot.api.server.headers import Headers, with_edge_headers
from sabot.api.server.scheduler import PLAYER_WAITING, Busy, Lane, Place, Scheduler
from sabot.api.server.sign_in_limit import SignInLimit, network_of
from sabot.app.operators.authentication import recognise
from sabot.app.quotas import Quotas
from sabot.app.service import Service
from sabot.errors import Code, Refusal
from sabot.house.keys import operator_of

BODY_SECONDS = 30
# The bodies that are arriving or waiting for a turn, of one caller and of all. Each counts as at least 16 KiB.
CALLER_BODY_BYTES = 32 << 20
MAX_BODIES_BYTES = 512 << 20
# Exports that are being sent. Each holds a page of its events in memory.
MAX_DOWNLOADS, OPERATOR_DOWNLOADS = 256, 32

_LEAST_BODY_BYTES = 16 << 10
_DEAL = re.compile(r"/v1/tables/[^/]+/rounds(/\d+/(deal|void|abandon))?")
_TOKEN = re.compile(r"(?:^|&)token=([^&]*)")
_SAME_REQUEST = ("REQUEST_METHOD", "PATH_INFO", "QUERY_STRING", "HTTP_AUTHORIZATION")
_ENVIRON = {
    "SCRIPT_NAME": "",
    "wsgi.version": (1, 0),
    "wsgi.errors": sys.stderr,
    "wsgi.input_terminated": True,
    "wsgi.multithread": True,
    "wsgi.multiprocess": True,
    "wsgi.run_once": False,
}

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Gateway:
    def __init__(self, app: Flask) -> None:
        self._app, self._scheduler = app, Scheduler()
        self._service: Service = app.extensions["sabot"]
        self._observer: Observer = app.extensions["observer"]
        self._hub = Hub(self._service)
        self._body_bytes, self._all_body_bytes = Counter[tuple[str, str]](), 0
        self._overloaded = problem(Code.OVERLOADED, (None, "nothing was done; send the same request again"))
        self._sign_ins = SignInLimit(self._service.settings.failed_sign_ins)
        self._limited = problem(
            Code.RATE_LIMITED, ("Authorization", "too many failed sign-ins from this address")
        )
        self._downloads = Quotas(Code.OVERLOADED, "downloads")
        self.end_streams = self._hub.close

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = _environ(scope)
        place = self._place(environ)
        answer = self._answer if place.operator else self._answer_stranger
        with ExitStack() as slots:
            try:
                status, headers, body = await answer(place, environ, receive)
                if not (isinstance(body, bytes) or WATCH in environ):
                    slots.enter_context(
                        self._downloads.acquire(
                            {"": MAX_DOWNLOADS, place.operator or "?": OPERATOR_DOWNLOADS}
                        )
                    )
            except (Busy, Refusal, TimeoutError):
                self._observer.count_refusal(scope["method"], "overloaded", 503)
                status, headers, body = _whole(self._overloaded)
            except ConnectionError:
                return
            headers = with_edge_headers(
                headers, environ.get("HTTP_ORIGIN"), self._service.settings.allowed_origins
            )
            await send({"type": "http.response.start", "status": status, "headers": headers})
            if not isinstance(body, bytes):
                watch = environ.get(WATCH) if scope["method"] == "GET" else None
                await self._stream(place._replace(lane=Lane.WATCH), body, watch, receive, send)
                body = b""
            await send({"type": "http.response.body", "body": body})

    def _place(self, environ: Message) -> Place:
        """Only a credential that Flask has accepted before is believed. Until then its caller is a stranger."""
        path = environ["PATH_INFO"]
        if path in ("/readyz", "/metrics"):
            return Place(path, "", Lane.DEAL)
        credential = environ.get("HTTP_AUTHORIZATION", "").partition(" ")[2]
        if not credential and (token := _TOKEN.search(environ["QUERY_STRING"])):
            credential = token[1]
        if (caller := recognise(self._service.store, credential)) is None:
            return Place("", operator_of(credential) or "", Lane.BET)
        if environ["REQUEST_METHOD"] != "POST":
            lane = Lane.WATCH if path.endswith(("/feed", "/view")) else Lane.READ
        elif path.endswith(("/bets", "/batch", "/cancel")):
            lane = Lane.BET
        else:
            lane = Lane.DEAL if _DEAL.fullmatch(path) else Lane.BET if caller.session else Lane.COMMAND
        if caller.session:
            return Place(caller.operator, f"player {caller.session.player_id}", lane, PLAYER_WAITING)
        return Place(caller.operator, caller.key_id, lane)

    async def _answer_stranger(
        self, place: Place, environ: Message, receive: Receive
    ) -> tuple[int, Headers, Any]:
        """Apply the limit on failed sign-ins. A caller that is recognised never comes here."""
        network = network_of(environ["REMOTE_ADDR"])
        request = hash((network, *map(environ.get, _SAME_REQUEST)))
        # Elsewhere the credential can be a signature, which `request` does not cover.
        if environ["PATH_INFO"].startswith("/v1/") and self._sign_ins.must_wait(request):
            self._observer.count_refusal(environ["REQUEST_METHOD"], "failed_sign_in", 429)
            return _whole(self._limited)
        if self._sign_ins.is_reached(network):
            place = place._replace(lane=Lane.READ)
        status, headers, body = await self._answer(place, environ, receive)
        if status == 401 and self._sign_ins.count_failure(network, request):
            return _whole(self._limited)
        return status, headers, body

    async def _answer(self, place: Place, environ: Message, receive: Receive) -> tuple[int, Headers, Any]:
        if environ["PATH_INFO"] == "/healthz" and environ["REQUEST_METHOD"] != "POST":
            # It touches nothing that could block, so it needs no thread.
            return self._call_flask(environ)
        most = MAX_BATCH_BYTES if environ["PATH_INFO"].endswith("/batch") else MAX_BODY_BYTES
        stated = most if "HTTP_TRANSFER_ENCODING" in environ else int(environ.get("CONTENT_LENGTH", 0))
        if not 0 < stated <= most:
            # Flask refuses a body that is too large by its stated length alone.
            return await self._scheduler.run(place, partial(self._call_flask, environ))  # type: ignore[no-any-return]
        owner, size = (place.operator, place.caller), max(stated, _LEAST_BODY_BYTES)
        if (
            self._body_bytes[owner] + size > CALLER_BODY_BYTES
            or self._all_body_bytes + size > MAX_BODIES_BYTES
        ):
            raise Busy
        self._count_body(owner, size)
        try:
            environ["wsgi.input"] = await _read_body(receive, most)
            return await self._scheduler.run(place, partial(self._call_flask, environ))  # type: ignore[no-any-return]
        finally:
            self._count_body(owner, -size)

    def _count_body(self, owner: tuple[str, str], size: int) -> None:
        self._all_body_bytes += size
        self._body_bytes[owner] += size
        if not self._body_bytes[owner]:
            del self._body_bytes[owner]

    def _call_flask(self, environ: Message) -> tuple[int, Headers, Any]:
        """The body is bytes, or for a reply of unknown length what is still to be iterated and closed."""
        started: list[Any] = []
        reply: Any = self._app.wsgi_app(environ, lambda *head: started.extend(head))  # type: ignore[arg-type]
        status, headers = int(started[0][:3]), _encoded(started[1])
        if status != 304 and not any(name == b"Content-Length" for name, _ in headers):
            return status, headers, reply
        try:
            return status, headers, b"".join(reply)
        finally:
            getattr(reply, "close", list)()

    async def _stream(
        self, place: Place, reply: Any, watch: Watch | None, receive: Receive, send: Send
    ) -> None:
        """Send a feed, or an export piece by piece, until it ends or the client goes away."""

        async def in_turn(work: Callable[[], Any]) -> Any:
            # The reply has begun, so it is too late to refuse.
            while True:
                with suppress(Busy):
                    return await self._scheduler.run(place, partial(self._unpinned, work))

        async def pieces(chunks: Iterator[bytes]) -> AsyncGenerator[bytes, None]:
            while (chunk := await in_turn(partial(next, chunks, None))) is not None:
                yield chunk

        async def write() -> None:
            async with aclosing(self._hub.follow(watch, in_turn) if watch else pieces(iter(reply))) as chunks:
                async for chunk in chunks:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})

        async def listen() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        writing, listening = asyncio.create_task(write()), asyncio.create_task(listen())
        try:
            await asyncio.wait([writing, listening], return_when=asyncio.FIRST_COMPLETED)
            if writing.done():
                writing.result()
        finally:
            writing.cancel()
            listening.cancel()
            # An export's generator may still be running on a thread, and is left to the collector.
            if watch or writing.done():
                getattr(reply, "close", list)()

    def _unpinned(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        finally:
            self._service.store.unpin()


def _environ(scope: Message) -> Message:
    environ = _ENVIRON | {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": io.BytesIO(),
    }
    for header, value in scope["headers"]:
        name = header.decode("latin-1").upper().replace("-", "_")
        name = name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else "HTTP_" + name
        environ[name] = (
            f"{environ[name]},{value.decode('latin-1')}" if name in environ else value.decode("latin-1")
        )
    return environ


async def _read_body(receive: Receive, most: int) -> io.BytesIO:
    """It stops once there is more than `most`, which is enough for Flask to refuse."""
    body = io.BytesIO()
    async with asyncio.timeout(BODY_SECONDS):
        while True:
            if (message := await receive())["type"] == "http.disconnect":
                raise ConnectionError
            body.write(message["body"])
            if not message["more_body"] or body.tell() > most:
                body.seek(0)
                return body


def _whole(response: Response) -> tuple[int, Headers, bytes]:
    return response.status_code, _encoded(response.headers), response.get_data()


def _encoded(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name.encode(), value.encode("latin-1")) for name, value in headers]
