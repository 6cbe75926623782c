"""HTTP on an event loop, kept lean because the load shares its cores with what it measures."""

import asyncio
import json
import resource
import time
import uuid

import httptools
import uvloop

HOST = "127.0.0.1"


def run(coroutine):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    return uvloop.run(coroutine)


def now_ms():
    return time.time() * 1000


async def sleep_until(at_ms):
    await asyncio.sleep(max(at_ms - now_ms(), 0) / 1000)


class Connection(asyncio.Protocol):
    """One request at a time. `reply` gets its status and body, or status 0 if the connection breaks."""

    def __init__(self):
        self._parser, self._body = httptools.HttpResponseParser(self), []
        self.reply = self.on_piece = None

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, piece):
        is_stream = self.on_piece and self._parser.get_status_code() == 200
        (self.on_piece if is_stream else self._body.append)(piece)

    def on_message_complete(self):
        body, self._body = b"".join(self._body), []
        if not self.reply.done():
            self.reply.set_result((self._parser.get_status_code(), body))

    def connection_lost(self, _):
        if self.reply and not self.reply.done():
            self.reply.set_result((0, b""))


class Client:
    """Opens a connection whenever none is idle, so it never waits for an earlier reply."""

    def __init__(self, port, credential):
        self._port, self._credential, self._idle = port, credential, []

    async def send(self, path, body=None, key=None, on_piece=None):
        loop, content = (
            asyncio.get_running_loop(),
            "" if body is None else json.dumps(body, separators=(",", ":")),
        )
        head = f"{'POST' if content else 'GET'} {path} HTTP/1.1\r\nHost: {HOST}\r\n"
        head += f"Authorization: Bearer {self._credential}\r\n"
        if content:
            head += f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n"
            head += f"Idempotency-Key: {key or uuid.uuid4().hex}\r\n"
        while self._idle and self._idle[-1].transport.is_closing():
            self._idle.pop()
        try:
            connection = (
                self._idle.pop()
                if self._idle
                else (await loop.create_connection(Connection, HOST, self._port))[1]
            )
        except OSError:
            return 0, b""
        connection.reply, connection.on_piece = loop.create_future(), on_piece
        connection.transport.write(f"{head}\r\n{content}".encode())
        try:
            answer = await connection.reply
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        self._idle.append(connection)
        return answer

    async def insist(self, path, body=None):
        """Send a request under /v1 until the answer is final, as the table page does."""
        key, pause = uuid.uuid4().hex, 0.25
        while not 0 < (answer := await self.send(f"/v1{path}", body, key))[0] < 500 or answer[0] == 429:
            await asyncio.sleep(pause)
            pause = min(2 * pause, 4)
        return answer[0], json.loads(answer[1])

    async def ok(self, path, body=None):
        status, reply = await self.insist(path, body)
        assert status < 300, reply
        return reply

    def close(self):
        for connection in self._idle:
            connection.transport.abort()


class SlowWallet(asyncio.Protocol):
    """Agrees to every call after 80 ms, and notes in `paid_at` when it first answered each bet's win."""

    def __init__(self, paid_at):
        self._paid_at, self._parser, self._body = paid_at, httptools.HttpRequestParser(self), b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, piece):
        self._body += piece

    def on_message_complete(self):
        call, self._body = json.loads(self._body), b""
        asyncio.get_running_loop().call_later(0.08, self._answer, call)

    def _answer(self, call):
        if call.get("round_closed"):
            self._paid_at.setdefault(call["round"].partition("-")[2], now_ms())
        reply = json.dumps(
            {"status": "RS_OK", "request_uuid": call["request_uuid"], "currency": "EUR", "balance": 10**11},
            separators=(",", ":"),
        )
        if not self._transport.is_closing():
            self._transport.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(reply)}\r\n\r\n{reply}".encode())
