"""The use cases on a real Redis, with no API in front and no worker behind, so a test decides what runs when."""

import threading
import uuid
from contextlib import contextmanager

from werkzeug.serving import make_server

from sabot.api.application import create_app
from sabot.app.bets import placing
from sabot.app.bets.cancelling import cancel_bet
from sabot.app.history import audits
from sabot.app.history import exports as logs
from sabot.app.history.anchoring import anchor, begin_anchoring
from sabot.app.history.archiving import archive_stream, streams_to_archive
from sabot.app.history.cosigning import cosign
from sabot.app.money import cashier, wallets
from sabot.app.money.wallet_outbox import advance_transfer
from sabot.app.operators.authentication import authenticate
from sabot.app.operators.operators import create_operator, new_keys
from sabot.app.operators.protection import change_protection
from sabot.app.recovery.rebuild import rebuild
from sabot.app.tables import administration, rounds
from sabot.app.tables.own_tables import table_for
from sabot.app.tables.tables import add_client_seed
from sabot.auditor.monitors import Monitor
from sabot.game.presets import build_rules
from sabot.house.events import MoneyDeposited
from sabot.log.cosignatures import Witness
from sabot.log.streams import table_of, table_stream
from sabot.remote.client import Client, Refused
from sabot.remote.wallet import load_public_key
from sabot.store.derived.due_work import lease
from sabot.store.log.streams import Stream, stream_names
from sabot.store.unlogged.audits import AuditRequest
from sabot.table.events import TableOpened
from sabot.table.limits import Limits
from sabot_workers.jobs import catch_up_stream
from tests.support.api import audit
from tests.support.peers import protocol_of


class Desk:
    def __init__(self, service, operator=None, keys=None):
        self.service, self.store, self.operator = service, service.store, operator or uuid.uuid4().hex
        if keys is None:
            create_operator(self.store, self.operator, keys := new_keys(self.operator))
        self.keys = keys

    @property
    def caller(self):
        return authenticate(self.store, self.keys["admin"], "admin")

    def do(self, use_case, *arguments):
        return use_case(self.service, self.caller, *arguments)

    def table(self, table="t", rules=None, limits=None, **settings):
        wanted = TableOpened(table, "EUR", build_rules(rules or {}), limits or Limits(), **settings)
        return self.do(administration.open_table, wanted, None)

    def own_table(self, player, game="solo"):
        """With a client seed for its next shoe."""
        table = table_for(self.service, self.operator, game, player)
        self.do(add_client_seed, table, player, None, None)
        return table

    def protect(self, player, change):
        return self.do(change_protection, player, change, None, None)

    def deposit(self, player, amount, key=None):
        return self.do(cashier.transfer, MoneyDeposited, player, "EUR", amount, key or uuid.uuid4().hex)

    def balance(self, player):
        return self.do(cashier.balances, player)["EUR"]

    def open(self, table="t"):
        return self.do(rounds.open_round, table, None).opened.round

    def bet(self, number, player, wagers, table="t", key=None):
        return self.do(
            placing.place_bet,
            placing.BetRequest(table, number, player, wagers, None, "token"),
            key or uuid.uuid4().hex,
        )

    def deal(self, number, table="t"):
        return self.do(rounds.deal_round, table, number, None)

    def work(self, table="t"):
        catch_up_stream(self.service, self.operator, table_stream(table))

    def play(self, count, bets=10, table="t"):
        """Whole rounds, each with a cancelled bet, and every seventh void. Returns the receipts."""
        placed = []
        for _ in range(count):
            number = self.open(table)
            wanted = [(("ann", "bo")[n % 2], {"banker": 20 + n}) for n in range(bets)]
            requests = [placing.BetRequest(table, number, *each, None, "token") for each in wanted]
            batch = [(request, f"{table} {number} {n}") for n, request in enumerate(requests)]
            placed += self.do(placing.place_batch, batch)
            self.do(cancel_bet, placed[-1].bet, None)
            self.deal(number, table) if number % 7 else self.do(rounds.void_round, table, number, "why", None)
            self.work(table)
        return placed

    def connect(self, wallet):
        settings = {"url": wallet.url, "signature_header": wallet.header, "send_losses": True}
        configured = self.do(wallets.configure, settings | protocol_of(wallet), None)
        wallet.key, wallet.header = (
            load_public_key(configured.public_key.encode()),
            configured.signature_header,
        )

    def send(self):
        """Every win and rollback that is due."""
        for bet in lease(self.store, self.operator, "debits_due", 0, 10_000)[0]:
            advance_transfer(self.service, self.operator, bet)

    def refused_win(self, wallet):
        """Plays a bet that wins something, at a wallet that has forgotten its debit. Returns the bet's id."""
        self.connect(wallet)
        self.table()
        bet = self.bet(self.open(), "ann", {"player": 1000, "banker": 1000}).bet
        self.deal(1)
        self.work()
        wallet.books.transactions.clear()
        self.send()
        return bet

    def rebuild(self, **options):
        """Returns its notices."""
        ((*_, notices),) = rebuild(self.service.settings, self.operator, **options)
        return notices

    def server_audit(self):
        """What an audit on the server finds, in words."""
        asked = self.do(audits.request_audit, AuditRequest(), None)
        audits.run_audit(self.service, self.operator, asked.audit)
        found = audits.result_of(self.do(audits.read_audit, asked.audit))["findings"]
        return [f"{each['code']}: {each['message']}" for each in found]

    def archive(self):
        """Returns how many events left Redis."""
        for stream in ("cashier", "house"):
            catch_up_stream(self.service, self.operator, stream)
        streams = streams_to_archive(self.service, self.operator)
        return sum(archive_stream(self.service, self.operator, stream) for stream in streams)

    def events(self, kind=None, table="t"):
        stream = Stream(self.store, self.operator, table_stream(table))
        return [each.event for each in stream.records(0, stream.size()) if kind in (None, each.event.type)]

    def exports(self):
        streams = [*filter(table_of, stream_names(self.store, self.operator)), "cashier", "house"]
        return {stream: b"".join(self.do(logs.export, stream)) for stream in streams}

    def findings(self):
        return [
            each.code for each in audit(self.service.signer.verifier_key, *self.exports().values()).findings
        ]

    def witness(self):
        """Anchors what has grown, and calls each witness that is behind."""
        begin_anchoring(self.service, self.operator)
        anchor(self.service, self.operator)
        for label in self.service.settings.witnesses:
            cosign(self.service, self.operator, label)

    def introduce(self, witness):
        origin = self.service.origin(self.operator, self.caller.epoch, "anchors")
        witness.logs.setdefault(str(origin), []).append(str(self.service.signer.verifier_key))


class DirectClient(Client):
    """An auditor's client that calls the API in this process."""

    def __init__(self, desk):
        self._call = create_app(desk.service).test_client().open
        self._headers = {"Authorization": f"Bearer {desk.keys['auditor']}"}

    def stream(self, method, path, *_):
        reply = self._call(path, method=method, headers=self._headers)
        if reply.status_code >= 300:
            raise Refused(reply.json["detail"], reply.json["code"])
        yield reply.data


def witness_settings(*witnesses):
    given = (Monitor.parse(each.setting) for each in witnesses)
    return {key.label: Witness(url, key) for url, key in given}


@contextmanager
def served(desk):
    """The URL of an API in this process."""
    server = make_server("127.0.0.1", 0, create_app(desk.service), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
