"""Logs, latencies and stopping, with the API and the worker as a supervisor runs them."""

import errno
import json
import re
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from sabot.api.server.processes import configure
from sabot.app.monitoring.operator_metrics import operator_vitals
from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from sabot.store.derived.outbox import Outbox
from sabot.walletkit.books import Books
from tests.support import peers
from tests.support.api import Operator
from tests.support.paths import ROOT
from tests.support.processes import BIN, ORIGIN, Process, is_alive
from tests.support.racing import at_once
from tests.support.waiting import until

TOKEN = "sixteen-or-more-characters"


@pytest.fixture
def start(deployed, tmp_path, request):
    def start(name, *arguments):
        process = Process(
            [BIN / name, *arguments],
            tmp_path / name,
            SABOT_REDIS_URL=deployed.redis_url,
            SABOT_SECRETS_FILE=deployed.secrets_file,
            SABOT_LOG_LEVEL="info",
            SABOT_METRICS_TOKEN=TOKEN,
            SABOT_ALLOWED_NETWORKS="127.0.0.1/32",
            SABOT_ALLOWED_ORIGINS=ORIGIN,
            TMPDIR=tmp_path,
        )
        request.addfinalizer(process.kill)
        return process

    return start


@pytest.fixture
def api(start, desk):
    port = claim_port("127.0.0.1", 0)
    api = Operator(desk.operator, f"http://127.0.0.1:{port}", desk.keys, None)
    api.process = start("sabot", "serve", "--port", port, "--processes", 2)
    until(Client(api.url).is_ready, 60)
    api.table()
    return api


def logged(process):
    lines = process.log.read_text().splitlines()
    return [json.loads(line) for line in lines if not line.startswith("sabot serve: starting")]


def test_requests_are_counted_across_processes_and_logged_without_secrets(api, server):
    def ask_and_see_who_has_answered():
        at_once([lambda: api.get("/tables/t").ok()] * 8)
        return (
            len({each["pid"] for each in logged(api.process) if each["route"] == "/v1/tables/{table}"}) == 2
        )

    until(ask_and_see_who_has_answered)
    asked = sum(each["route"] == "/v1/tables/{table}" for each in logged(api.process))
    token = api.session("ann").keys["admin"]
    api.get(f"/tables/t/rounds?token={token}", headers={"Authorization": None})
    api.call("PURGE", f"/{token}")
    scraped = api.get("//metrics", headers={"Authorization": f"Bearer {TOKEN}"}).content.decode()
    assert f'_count{{method="GET",route="/v1/tables/{{table}}",status="200"}} {asked}.0' in scraped
    assert '_count{method="other",route="unmatched",status="404"} 1.0' in scraped

    reply = api.get("/tables", headers={"X-Request-Id": "mine-1", "Origin": ORIGIN})
    assert reply.headers["X-Request-Id"] == "mine-1"
    assert "X-Request-Id" in reply.headers["Access-Control-Expose-Headers"]
    (line,) = (each for each in logged(api.process) if each["request_id"] == "mine-1")
    assert (line["method"], line["route"], line["status"], line["operator"]) == (
        "GET",
        "/v1/tables",
        200,
        api.name,
    )
    for bad in ("a b", "x" * 65, '"', api.keys["admin"]):
        assert re.fullmatch(
            "[0-9a-f]{32}", api.get("/tables", headers={"X-Request-Id": bad}).headers["X-Request-Id"]
        )

    server.process.kill()
    made = api.get("/tables").headers["X-Request-Id"]
    assert [each["level"] for each in logged(api.process) if each["request_id"] == made] == [
        "warning",
        "info",
    ]
    assert not any(
        secret in api.process.log.read_text() + scraped for secret in (token, TOKEN, api.keys["admin"])
    )


class SlowBooks(Books):
    """Answers a call only when it is let to."""

    def __init__(self):
        super().__init__("EUR", 10**9)
        self.asked, self.let = [], threading.Semaphore(0)

    def answer(self, call, request):
        self.asked.append(call)
        self.let.acquire(timeout=10)
        return super().answer(call, request)


def test_sigterm_ends_feeds_at_once_and_lets_a_bet_and_its_win_finish(api, start, desk, tmp_path):
    worker = start("sabot-worker")
    with peers.wallet(books := SlowBooks()) as wallet, ThreadPoolExecutor() as pool:
        peers.connect(api, wallet, send_losses=True)
        api.open()
        watchers = [peers.Watcher(api) for _ in range(4)]
        betting = pool.submit(api.bet, 1, "ann", {"banker": 100}, wallet_token="secret-token")
        until(lambda: books.asked == ["bet"])
        api.process.popen.terminate()
        for watcher in watchers:
            watcher.response.read()
        until(lambda: refuses_connections(api))
        assert not betting.done()
        books.let.release()
        assert betting.result().status == 201
        assert api.process.popen.wait(30) == 0
        assert list(tmp_path.glob("sabot-metrics-*")) == []

        desk.deal(1)
        until(lambda: books.asked == ["bet", "win"])
        worker.popen.terminate()
        until(lambda: any("stopping" in each["message"] for each in logged(worker)))
        books.let.release()
        assert worker.popen.wait(8) == 0
    assert list(Outbox(desk.store, desk.operator).unfinished()) == []
    assert [(each["process"], each["level"]) for each in logged(worker)] == [("worker", "info")] * 3


def refuses_connections(api):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(api.url).port)) == errno.ECONNREFUSED


def servers_of(process):
    return [each for each in process.family() if "--multiprocessing-fork" in each.cmdline()]


def test_a_stuck_process_delays_no_other_and_is_killed(api):
    until(lambda: all(each.net_connections() for each in servers_of(api.process)))
    stuck, sound = servers_of(api.process)
    stuck.suspend()
    api.process.popen.terminate()
    until(lambda: not is_alive(sound))
    assert api.process.popen.wait(30) == 0
    assert not is_alive(stuck) and refuses_connections(api)


@pytest.mark.parametrize(("number", "count"), [(signal.SIGTERM, 2), (signal.SIGKILL, 1)])
def test_no_process_outlives_a_server_that_is_ended_as_it_starts(start, number, count):
    process = start("sabot", "serve", "--port", claim_port("127.0.0.1", 0), "--processes", count)
    servers = until(lambda: len(found := servers_of(process)) == count and found)
    process.popen.send_signal(number)
    try:
        until(lambda: not any(map(is_alive, servers)), 60)
    finally:
        for each in filter(is_alive, servers):
            each.kill()
    assert process.popen.wait(30) == (0 if number == signal.SIGTERM else -number)


def test_an_idle_connection_outlasts_a_load_balancer_s(deployed):
    seconds = configure(deployed, 1).timeout_keep_alive
    assert seconds > 60
    assert f"| An idle connection | {seconds} seconds" in (ROOT / "docs/running.md").read_text()


def test_a_win_that_the_wallet_refuses_for_good_is_counted_as_stuck(api, start, desk):
    start("sabot-worker")
    with peers.wallet() as wallet:
        peers.connect(api, wallet, send_losses=True)
        api.bet(api.open(), "ann", {"banker": 100}, wallet_token="token").ok(201)
        assert operator_vitals(desk.store, desk.operator).stuck_transfers == 0
        wallet.books.transactions.clear()
        api.deal(1)
        found = until(
            lambda: (vitals := operator_vitals(desk.store, desk.operator)).stuck_transfers and vitals
        )
    assert (found.stuck_transfers, found.failing_transfers, found.unsettled) == (1, 0, {"EUR": 0})
