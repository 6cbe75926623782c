"""The other side, on loopback: a wallet, a webhook's receiver, and a watcher of the feed or the view."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

from msgspec.structs import replace

from sabot.app.money.wallet_outbox import REPEATS_MS
from sabot.remote.wallet import load_public_key
from sabot.store.derived.outbox import Outbox
from sabot.walletkit.books import Books, ValkyrieBooks
from sabot.walletkit.server import WalletServer

LOOPBACK = (ip_network("127.0.0.1/32"),)
UNITS = 1000  # Wallet units in a euro cent.


@contextmanager
def serving(server):
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        yield server
        server.shutdown()


def wallet(books=None, cents=100_000, seed=None, protocol=None, valkyrie=False):
    books = books or (ValkyrieBooks if valkyrie else Books)("EUR", cents * UNITS, protocol)
    return serving(WalletServer(("127.0.0.1", 0), books, {}, seed))


def protocol_of(server):
    return {"protocol": server.books.protocol} if server.books.protocol else {}


def age_rollbacks(store, operator, by_ms=REPEATS_MS[-1]):
    """Move the acknowledged rollbacks into the past, as if that much time had gone by."""
    outbox = Outbox(store, operator)
    for each in outbox.unfinished():
        if at := each.attempts.acknowledged_at:
            outbox.reschedule(each, replace(each.attempts, acknowledged_at=at - by_ms), 0)


def connect(api, server, **settings):
    configured = api.post("/wallet", {"url": server.url, **protocol_of(server), **settings}).ok()
    server.key, server.header = (
        load_public_key(configured["public_key"].encode()),
        configured["signature_header"],
    )


def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.received.append(
                (self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
            )
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.received, server.status = [], 204
    return serving(server)


class Watcher:
    def __init__(self, api, query="", route="feed", table="t", **headers):
        self._connection = HTTPConnection(api.url.removeprefix("http://"), timeout=30)
        sent = {} if "token=" in query else {"Authorization": f"Bearer {api.keys['admin']}"}
        self._connection.request("GET", f"/v1/tables/{table}/{route}{query}", headers=sent | headers)
        self.response = self._connection.getresponse()
        assert (self.response.status, self.response.readline()) == (200, b"retry: 1000\n")

    def until(self, kind):
        events = []
        while not events or events[-1]["type"] != kind:
            line = self.response.readline()
            assert line, "the feed ended"
            if line.startswith(b"data: "):
                events.append(json.loads(line[6:]))
        return events

    def close(self):
        self._connection.close()
