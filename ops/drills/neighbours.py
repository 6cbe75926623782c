"""Times a quiet operator's whole round beside each kind of noisy neighbour: `ops/drill neighbours`."""

import json
import resource
import socket
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from sabot.house.events import MoneyDeposited
from sabot.house.idempotency import Idempotency
from sabot.store.log.append import Append
from tests.support.api import insist
from tests.support.desk import Desk
from tests.support.processes import Up
from tests.support.waiting import until

MOST_SECONDS = 1


def unfinished_bodies(up, noisy):
    noisy.table()
    head = f"POST /v1/tables/t/rounds/1/bets HTTP/1.1\r\nAuthorization: Bearer {noisy.keys['admin']}\r\n"

    def noise():
        with ExitStack() as sockets:
            for _ in range(6200):
                connection = sockets.enter_context(socket.create_connection(("127.0.0.1", up.port)))
                connection.sendall(f"{head}Content-Length: 100\r\n\r\n{{".encode())
            time.sleep(3)

    return noise


def oversized_batches(_, noisy):
    body = json.dumps({"bets": [{}] * 340_000}, separators=(",", ":"))

    def noise():
        began = time.monotonic()
        assert [noisy.post("/tables/t/rounds/1/bets/batch", body).status for _ in range(10)] == [422] * 10
        seconds = (time.monotonic() - began) / 10
        assert seconds < MOST_SECONDS
        print(f"340,000 empty bets are refused in {seconds:.2f} s")

    return noise


def twelve_large_rounds(_, noisy):
    tables = [noisy.table(f"t{number}")["id"] for number in range(12)]
    noisy.deposit("ann", 10**9)

    def fill(table):
        noisy.open(table)
        for _ in range(8):
            bets = [{"player_id": "ann", "wagers": {"tie": 1}, "key": uuid.uuid4().hex} for _ in range(1000)]
            insist(lambda bets=bets: noisy.post(f"/tables/{table}/rounds/1/bets/batch", {"bets": bets})).ok()

    def noise():
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(fill, tables))
        for table in tables:
            noisy.deal(1, table)
        for table in tables:
            assert noisy.settled(1, table)["totals"]["EUR"]["bets"] == 8000

    return noise


def an_audit_of_many_players(up, noisy):
    by = Desk(up.service, noisy.name, noisy.keys).caller.key_id
    for first in range(0, 89_500, 500):
        append = Append(up.service.store, noisy.name, None)
        for number in range(first, first + 500):
            player = f"p{number}"
            request = Idempotency.of("in", [MoneyDeposited.type, player, "EUR", 1], player)
            append.event("cashier", MoneyDeposited(player, "EUR", 1, request.logged, by))
            append.write(
                "SET", append.keys.idempotency(request.key_hash), f"{request.request_hash}:{number + 1}"
            )
        append.commit()

    def noise():
        path, began = f"/audits/{noisy.post('/audits').ok()['audit']}", time.monotonic()
        result = until(lambda: noisy.get(path).ok()["result"], 300, every=0.5)
        assert (result["findings"], result["checked"]["live_balances"]) == ([], 89_500)
        print(f"89,500 players are audited in {time.monotonic() - began:.0f} s")

    return noise


def whole_round(quiet):
    began = time.monotonic()
    quiet.bet(number := quiet.open(), "ann", {"banker": 100}).ok()
    assert quiet.post(f"/tables/t/rounds/{number}/deal?wait=settled").ok()["status"] == "settled"
    return time.monotonic() - began


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ExitStack() as ending:
        ending.callback((up := Up(Path(folder) / "data")).process.kill)
        (quiet := up.operator()).table()
        quiet.deposit("ann", 10**9)
        slowest = {}
        for prepare in (unfinished_bodies, oversized_batches, twelve_large_rounds, an_audit_of_many_players):
            with ThreadPoolExecutor(1) as thread:
                noise, times = thread.submit(prepare(up, up.operator())), []
                while not noise.done():
                    times.append(whole_round(quiet))
                    time.sleep(0.1)
            noise.result()
            slowest[prepare.__name__.replace("_", " ")] = max(times)
    for name, seconds in slowest.items():
        print(f"beside {name}, the slowest quiet round took {seconds:.2f} s")
    return max(slowest.values()) >= MOST_SECONDS


if __name__ == "__main__":
    sys.exit(main())
