"""An integrator's view of Sabot: HTTP and nothing else."""

import io
import json
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from sabot.audit.run import Audit, reading_order
from sabot.auditor.scratch import DiskScratch
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import NO_WITNESSES
from sabot.log.documents import open_document
from sabot.log.notes import Note, VerifierKey
from sabot.log.receipts import Receipt
from tests.support.waiting import until


class Reply(NamedTuple):
    status: int
    headers: object
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def refusal(self):
        assert self.headers["Content-Type"] == "application/problem+json", self.content
        assert self.json["status"] == self.status
        return self.status, self.json["code"]

    def ok(self, status=None):
        assert self.status == status if status else self.status < 300, self.content
        return self.json


def audited(key, *exports, observers=(), kept=(), receipts=(), witnesses=NO_WITNESSES):
    keys = [VerifierKey.parse(str(each)) for each in (key if isinstance(key, list) else [key])]
    run = Audit(keys, DiskScratch(), observers, witnesses)
    documents = [open_document(io.BufferedReader(io.BytesIO(export))) for export in exports]
    for note in kept:
        run.announce_kept(SignedCheckpoint.parse(note))
    for note in receipts:
        run.announce_receipt(Receipt.parse(Note.parse(note)))
    for document in documents:
        run.announce(document)
    for document in sorted(documents, key=reading_order):
        run.read(document)
    run.finish()
    return run


def audit(key, *exports, **options):
    return audited(key, *exports, **options).report


class Operator:
    def __init__(self, name, url, keys, verifier_key):
        self.name, self.url, self.keys, self.verifier_key = name, url, keys, verifier_key
        self.on_reply = None

    def call(self, *request, **options):
        """A machine that stalls for two seconds answers `overloaded`. Nothing was done, so a client asks again."""
        for _ in range(5):
            reply = self.call_once(*request, **options)
            if reply.status != 503 or b'"code":"overloaded"' not in reply.content:
                break
        return reply

    def call_once(self, method, path, body=None, key=None, role="admin", headers=None):
        sent = {"Authorization": f"Bearer {self.keys[role]}", "Content-Type": "application/json"}
        sent |= {"Idempotency-Key": key} if key else {}
        sent = {name: value for name, value in (sent | (headers or {})).items() if value is not None}
        content = json.dumps(body) if isinstance(body, dict | list) else body
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=30)) as connection:
            connection.request(method, path[1:] if path.startswith("//") else f"/v1{path}", content, sent)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        if self.on_reply:
            self.on_reply(reply)
        return reply

    def get(self, path, **options):
        """A path under /v1, or from the root if it starts with two slashes."""
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def session(self, player, currency="EUR", **more):
        """The same client as a player's browser."""
        token = self.post("/sessions", {"player_id": player, "currency": currency, **more}).ok(201)["token"]
        return Operator(self.name, self.url, {"admin": token}, self.verifier_key)

    def table(self, table="t", **settings):
        return self.post("/tables", {"id": table, "currency": "EUR", **settings}).ok(201)

    def deposit(self, player, amount, currency="EUR", key=None):
        return self.post(
            f"/players/{player}/deposits",
            {"currency": currency, "amount": amount},
            key=key or uuid.uuid4().hex,
        )

    def balance(self, player, currency="EUR"):
        return self.get(f"/players/{player}/balances").ok()["balances"][currency]

    def open(self, table="t"):
        return self.post(f"/tables/{table}/rounds").ok(201)["round"]

    def bet(self, number, player, wagers, table="t", key=None, **more):
        body = {"player_id": player, "wagers": wagers, **more}
        return self.post(f"/tables/{table}/rounds/{number}/bets", body, key=key or uuid.uuid4().hex)

    def deal(self, number, table="t"):
        return self.post(f"/tables/{table}/rounds/{number}/deal").ok(200)

    def settled(self, number, table="t"):
        until(lambda: self.get(f"/tables/{table}/rounds/{number}").ok()["totals"] is not None)
        return self.get(f"/tables/{table}/rounds/{number}").ok()

    def events(self, kind=None, stream="tables/t"):
        events = map(json.loads, self.export(stream).splitlines()[1:])
        return [event for event in events if kind in (None, event["type"])]

    def export(self, stream="tables/t"):
        reply = self.get(f"/{stream}/export")
        assert reply.status == 200, reply.content
        return reply.content

    def exports(self):
        tables = [f"tables/{table['id']}" for table in self.get("/tables").ok()["tables"]]
        return [self.export(stream) for stream in (*tables, "cashier", "house")]

    def audit(self):
        return audit(self.verifier_key, *self.exports())

    def passes_audit(self):
        report = self.audit()
        assert report.findings == []
        assert "streams_not_supplied" not in [gap.code for gap in report.unchecked]
        return True


def insist(call):
    """As an integrator should: again, until there is a 2xx or a 4xx."""

    def attempt():
        with suppress(OSError, HTTPException):
            return (reply := call()).status < 500 and reply

    return until(attempt, seconds=120, every=0.2)


def standard_payout(winner, spot, stake):
    """The rule book again, sharing no code with the product."""
    if spot == winner:
        return stake + {"player": stake, "banker": stake * 95 // 100, "tie": stake * 8}[spot]
    return stake if winner == "tie" else 0
