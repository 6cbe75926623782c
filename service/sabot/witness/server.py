"""The witness over HTTP, with limits on what one address may ask of it."""

import asyncio
import logging
import re
import socket
import sqlite3
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn

from sabot.api.server.connections import IDLE_SECONDS, Connection
from sabot.witness.protocol import Answer, Witness

# Room for the 16 post-quantum signatures that a signed note may have.
MAX_BODY_BYTES = 128 * 1024
BODY_SECONDS = 10
# Requests that are arriving or waiting for the store, from one address and from all.
ADDRESS_REQUESTS, MAX_REQUESTS = 128, 1024
# The rate is counted over this time, so a burst may use that many seconds' worth.
WINDOW_SECONDS = 5

_MONITORING = re.compile(r"/([0-9a-f]{64})/checkpoint")

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]


class Application:
    def __init__(self, witness: Witness, rate: int) -> None:
        self._witness, self._allowance = witness, rate * WINDOW_SECONDS
        # One thread uses the store, so that the event loop never waits for the disk.
        self._thread = ThreadPoolExecutor(1)
        self._window, self._asked, self._under_way = 0, Counter[str](), Counter[str]()

    async def __call__(
        self, scope: Message, receive: Receive, send: Callable[[Message], Awaitable[None]]
    ) -> None:
        is_monitoring = _MONITORING.fullmatch(scope["path"])
        methods = ("GET", "HEAD") if is_monitoring else ("POST",)
        headers = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
        if not self._admits(address := (scope["client"] or [""])[0]):
            answer = Answer(429, "too many requests\n")
            headers["retry-after"] = str(WINDOW_SECONDS)
        elif not is_monitoring and scope["path"] != "/add-checkpoint":
            answer = Answer(404, "this witness has POST /add-checkpoint and GET /ORIGIN-HASH/checkpoint\n")
        elif scope["method"] not in methods:
            answer = Answer(405, f"use {methods[0]}\n")
            headers["allow"] = ", ".join(methods)
        else:
            answer = await self._answer(address, is_monitoring[1] if is_monitoring else None, receive)
        if answer.status in (408, 413, 429):
            headers["connection"] = "close"
        body = answer.text.encode()
        headers |= {"content-type": answer.content_type, "content-length": str(len(body))}
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": answer.status, "headers": encoded})
        await send({"type": "http.response.body", "body": body})

    def _admits(self, address: str) -> bool:
        if (window := int(time.monotonic()) // WINDOW_SECONDS) != self._window:
            self._window, self._asked = window, Counter()
        self._asked[address] += 1
        return (
            self._asked[address] <= self._allowance
            and self._under_way[address] < ADDRESS_REQUESTS
            and self._under_way.total() < MAX_REQUESTS
        )

    async def _answer(self, address: str, hashed_origin: str | None, receive: Receive) -> Answer:
        run = asyncio.get_running_loop().run_in_executor
        self._under_way[address] += 1
        try:
            if hashed_origin:
                return await run(self._thread, self._witness.latest, hashed_origin)
            if len(body := await _read_body(receive)) > MAX_BODY_BYTES:
                return Answer(413, f"a request has at most {MAX_BODY_BYTES} bytes\n")
            return await run(self._thread, self._witness.add_checkpoint, body)
        except (TimeoutError, ConnectionError):
            return Answer(408, f"the request did not arrive within {BODY_SECONDS} seconds\n")
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("the witness's store cannot be used: %s", error)
            return Answer(503, "the witness's store cannot be used, so nothing was cosigned\n")
        finally:
            self._under_way -= Counter([address])


async def _read_body(receive: Receive) -> bytes:
    """It stops once there is more than the limit."""
    body = bytearray()
    async with asyncio.timeout(BODY_SECONDS):
        while (message := await receive())["type"] != "http.disconnect":
            body += message["body"]
            if not message["more_body"] or len(body) > MAX_BODY_BYTES:
                return bytes(body)
    raise ConnectionError


def serve(witness: Witness, listener: socket.socket, rate: int) -> None:
    # A witness has no endless replies to end.
    Connection.on_shutdown = lambda: None
    config = uvicorn.Config(
        Application(witness, rate),
        interface="asgi3",
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="off",
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=2,
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        log_level="error",
    )
    uvicorn.Server(config).run([listener])
