"""What a warehouse or a back office reads over HTTP, and how webhooks treat their receivers."""

import socket
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from sabot.api.routes.bets import EndedBetSchema
from sabot.remote.webhooks import retry_after_ms
from sabot.store.keyspace import Keys
from sabot_workers.webhook_courier import DELIVERIES_PER_OPERATOR
from tests.support import peers
from tests.support.waiting import until


def test_a_webhook_gets_the_rows_of_the_list_and_tells_a_void_from_a_cancellation(api):
    start = api.get("/bets").ok()
    assert (start["bets"], start["more"]) == ([], False)
    api.table()
    api.deposit("ann", 100)
    with peers.receiver() as receiver:
        added = api.post("/webhooks", {"url": receiver.url, "events": ["bet_ended", "bet_settled"]}).ok(201)
        number = api.open()
        bets = [api.bet(number, "ann", {"banker": 20}).ok()["bet"] for _ in range(2)]
        api.post(f"/bets/{bets[1]}/cancel").ok()
        api.post(f"/tables/t/rounds/{number}/void", {"reason": "why"}).ok()
        until(lambda: len(receiver.received) == 3)
    messages = [Webhook(added["secret"]).verify(*each) for each in receiver.received]
    rows = api.get(f"/bets?after={start['next']}").ok()["bets"]
    assert [each["data"]["bet"] for each in messages if each["type"] == "bet_ended"] == rows
    assert [(row["bet"], row["status"]) for row in rows] == [(bets[1], "cancelled"), (bets[0], "voided")]
    assert EndedBetSchema().validate(rows, many=True) == {}
    assert len({headers["webhook-id"] for _, headers in receiver.received}) == 3
    assert api.get("/bets?order=newest").ok()["bets"] == rows[::-1]
    for path in ("/players/ann/bets", f"/tables/t/rounds/{number}/bets"):
        assert [each["bet"] for each in api.get(f"{path}?order=newest").ok()["bets"]] == bets[::-1]
    assert {api.get(f"/bets?{query}").status for query in ("after=7", "order=up", "limit=1001")} == {422}


def test_a_player_sees_their_transactions_and_adjustments_without_staff_text(api):
    api.table()
    api.deposit("ann", 100)
    bet = api.bet(api.open(), "ann", {"tie": 10}).ok()["bet"]
    api.post(f"/bets/{bet}/adjustments", {"amount": 7, "reason": "case 4711"}, key="a").ok()
    api.post("/players/ann/withdrawals", {"currency": "EUR", "amount": 50}, key="w").ok()
    listed = api.get("/players/ann/transactions").ok()["transactions"]
    assert [(each["type"], each["balance"], each["bet"], each.get("reason")) for each in listed] == [
        ("money_deposited", 100, None, None),
        ("balance_adjusted", 97, bet, "case 4711"),
        ("money_withdrawn", 47, None, None),
    ]
    assert api.get(f"/bets/{bet}/adjustments").ok()["adjustments"] == listed[1:2]
    public = [{name: each[name] for name in each.keys() - {"by", "reason", "approval"}} for each in listed]
    ann, bo = api.session("ann"), api.session("bo")
    assert ann.get("/players/ann/transactions?order=newest").ok()["transactions"] == public[::-1]
    assert ann.get(f"/bets/{bet}/adjustments").ok()["adjustments"] == public[1:2]
    paths = ("/players/ann/transactions", f"/bets/{bet}/adjustments", "/bets")
    assert [bo.get(path).status for path in paths] == [404, 404, 403]


class _AsksForAPause(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(self.server.status)
        self.send_header("Retry-After", "600")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("status", [410, 429])
def test_a_receiver_can_pause_all_of_its_webhook_until_an_admin_retries(api, stack, status):
    with peers.serving(ThreadingHTTPServer(("127.0.0.1", 0), _AsksForAPause)) as receiver:
        receiver.received, receiver.status = [], status
        wanted = {"url": receiver.url, "events": ["money_deposited", "round_opened"]}
        webhook, began = api.post("/webhooks", wanted).ok()["webhook"], stack.service.store.now_ms(api.name)
        api.deposit("ann", 1)
        api.table()
        (failure,) = until(lambda: api.get("/webhooks/failures").ok()["failures"])
        assert (failure["gone"], failure["next_attempt_at"] >= began + 600_000) == (status == 410, True)
        api.deal(api.open())
        due = Keys(api.name).deliveries_due
        until(lambda: stack.redis.zscore(due, f"{webhook} table/t") == failure["next_attempt_at"])
        assert len(receiver.received) == 1
        receiver.status = 204
        api.post(f"/webhooks/{webhook}/retry").ok()
        until(lambda: len(receiver.received) == 3 and not api.get("/webhooks/failures").ok()["failures"])


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Thu, 01 Jan 1970 00:02:40 GMT", 60),
        ("Thu Jan  1 00:02:40 1970", 60),
        ("9" * 400, 86_400),
    ]
    + [(each, 0) for each in ("", "-5", "soon", "nan", "Thu, 01 Jan 1970 00:00:01 GMT")],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after_ms(header, now=100) == 1000 * seconds


def test_a_silent_receiver_does_not_hold_up_another_operator(api, stack):
    slow = stack.operator()
    with socket.create_server(("127.0.0.1", 0)) as silent, peers.receiver() as receiver, ExitStack() as calls:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        for _ in range(2 * DELIVERIES_PER_OPERATOR):
            added = slow.post("/webhooks", {"url": url, "events": ["money_deposited"]}).ok()
            calls.callback(slow.post, f"/webhooks/{added['webhook']}/remove")
        slow.deposit("ann", 1)
        silent.settimeout(30)
        for _ in range(DELIVERIES_PER_OPERATOR):
            calls.enter_context(silent.accept()[0])
        api.post("/webhooks", {"url": receiver.url, "events": ["money_deposited"]}).ok()
        api.deposit("ann", 1)
        until(lambda: receiver.received)
        # No call to the silent receiver has ended yet.
        assert slow.get("/webhooks/failures").ok()["failures"] == []
