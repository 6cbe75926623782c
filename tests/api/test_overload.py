"""The scheduler's order of turns, and the server's limits on slow and silent clients."""

import asyncio
import json
import socket
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest

from sabot.api.routes.notifications import PLAYER_WATCHERS
from sabot.api.server import scheduler
from sabot.api.server.connections import MAX_HEAD_BYTES
from sabot.api.server.gateway import CALLER_BODY_BYTES
from sabot.api.server.scheduler import Busy, Lane, Place, Scheduler
from sabot.app.quotas import this_thread
from tests.support.waiting import until


@pytest.fixture
def served(monkeypatch):
    """Queues requests behind one that holds the only thread. Returns the order of those served, and the refused."""
    monkeypatch.setattr(scheduler, "MAX_RUNNING", 1)
    monkeypatch.setattr(scheduler, "_BEHIND_SECONDS", 60)

    async def serve(*places):
        turns, gate, order = Scheduler(), threading.Event(), []
        first = turns.run(Place("a", "first", Lane.BET), gate.wait)
        results = [turns.run(place, lambda n=n: order.append(n)) for n, place in enumerate(places)]
        # A deal is served while the others still wait.
        await turns.run(Place("a", "dealer", Lane.DEAL), lambda: order.append("deal"))
        gate.set()
        _, *outcomes = await asyncio.gather(first, *results, return_exceptions=True)
        return order, [n for n, each in enumerate(outcomes) if isinstance(each, Busy)]

    return lambda *places: asyncio.run(serve(*places))


def test_deals_go_first_and_then_bets_watchers_and_reads(served):
    lanes = (Lane.READ, Lane.WATCH, Lane.BET)
    assert served(*(Place("a", "key", lane) for lane in lanes)) == (["deal", 2, 1, 0], [])


def test_operators_and_players_take_turns(served):
    flood = [Place("a", "ann", Lane.BET)] * 3
    order, _ = served(*flood, Place("a", "bo", Lane.BET), Place("b", "cy", Lane.READ))
    assert order == ["deal", 4, 0, 3, 1, 2]


def test_a_caller_s_excess_is_refused_and_never_begun(served):
    assert served(*[Place("a", "ann", Lane.BET, most_waiting=2)] * 4) == (["deal", 2, 3], [0, 1])


def test_a_long_wait_is_refused_unless_the_thread_ahead_steps_aside(monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_RUNNING", 1)
    monkeypatch.setattr(scheduler, "MAX_WAIT_SECONDS", 0.01)

    async def scene():
        turns, place, gate, aside = (
            Scheduler(),
            Place("a", "key", Lane.BET),
            threading.Event(),
            threading.Event(),
        )
        slow = turns.run(place, lambda: (aside.wait(), this_thread.step_aside(), gate.wait()))
        with pytest.raises(Busy):
            await turns.run(place, list)
        monkeypatch.setattr(scheduler, "MAX_WAIT_SECONDS", 60)
        aside.set()
        await turns.run(place, gate.set)
        await slow

    asyncio.run(scene())


def connect(stack, sockets, text):
    connection = sockets.enter_context(socket.create_connection(("127.0.0.1", stack.port), timeout=20))
    connection.sendall(text.encode())
    return connection


def test_unfinished_bodies_take_no_thread_and_only_their_caller_s_share(own_stack):
    stack = own_stack()
    rude, quiet = stack.operator(), stack.operator()
    rude.table()
    head = f"POST /v1/tables/t/rounds/1/bets HTTP/1.1\r\nAuthorization: Bearer {rude.keys['admin']}\r\n"
    with ExitStack() as sockets:
        for _ in range(CALLER_BODY_BYTES // 65536):
            connect(stack, sockets, f"{head}Content-Length: 65536\r\n\r\n{{")
        quiet.table()
        assert quiet.settled(quiet.deal(quiet.open())["round"])["status"] == "settled"
        refused = rude.bet(1, "ann", {"tie": 1})
        assert (refused.refusal, refused.headers["Retry-After"]) == ((503, "overloaded"), "1")
        assert sum(map(psutil.Process.num_threads, stack.child("serve").children())) < 30
    assert rude.get("//healthz").status == 200


def test_an_endless_head_is_refused(stack):
    with ExitStack() as sockets:
        connection = connect(stack, sockets, "GET /healthz HTTP/1.1\r\nX: " + "x" * MAX_HEAD_BYTES)
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_batch_is_counted_before_its_bets_are_read(api):
    body = json.dumps({"bets": [{}] * 340_000}, separators=(",", ":"))
    refused = api.post("/tables/t/rounds/1/bets/batch", body)
    assert (refused.status, refused.json["detail"]) == (422, "bets: Length must be between 1 and 1000.")


def deposit_request(api, key, more=""):
    body = json.dumps({"currency": "EUR", "amount": 5})
    head = f"Authorization: Bearer {api.keys['admin']}\r\nContent-Type: application/json\r\nIdempotency-Key: {key}"
    return (
        f"POST /v1/players/ann/deposits HTTP/1.1\r\n{head}\r\n{more}Content-Length: {len(body)}\r\n\r\n{body}"
    )


def all_of(connection):
    with suppress(ConnectionResetError):
        return connection.makefile("rb").read()
    return b""


def test_an_offer_to_upgrade_is_ignored_and_its_body_is_read(api, stack):
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    requests = deposit_request(api, "a", offer) + deposit_request(api, "b", "Connection: close\r\n")
    with ExitStack() as sockets:
        assert all_of(connect(stack, sockets, requests)).count(b"HTTP/1.1 201") == 2
    assert api.balance("ann") == 10


@pytest.mark.parametrize("following", ["nonsense\r\n\r\n", "GET /healthz HTTP/1.1\r\n\r\n" * 20])
def test_a_deposit_never_gets_the_400_of_what_follows_it(api, stack, following):
    with ExitStack() as sockets:
        assert not all_of(connect(stack, sockets, deposit_request(api, "a") + following)).startswith(
            b"HTTP/1.1 4"
        )


def test_a_watcher_ahead_of_a_pipelined_request_gives_its_slot_back(api, stack):
    api.table()
    view = f"GET /v1/tables/t/view?token={api.session('ann').keys['admin']} HTTP/1.1\r\n\r\n"

    def watch_and_leave():
        with ExitStack() as sockets:
            return connect(stack, sockets, f"{view}GET /healthz HTTP/1.1\r\n\r\n").recv(12) == b"HTTP/1.1 200"

    for _ in range(2 * PLAYER_WATCHERS + 1):
        until(watch_and_leave, every=0.2)


def test_an_export_over_http_1_0_has_no_chunks(api, stack):
    api.table()
    request = f"GET /v1/tables/t/export HTTP/1.0\r\nAuthorization: Bearer {api.keys['admin']}\r\n\r\n"
    with ExitStack() as sockets:
        assert all_of(connect(stack, sockets, request)).partition(b"\r\n\r\n")[2] == api.export()
