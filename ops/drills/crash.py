"""Breaks a stack under load in every ordinary way, then counts the money: `ops/drill crash [KILLS]`.

Half of the requests go through a second API process, whose replies from Redis are sometimes dropped. A full disk
is a limit on the size of Redis's files, which makes its writes fail in the same way; that needs Linux.
"""

import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

import psutil

from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from tests.support.api import Operator, insist, standard_payout
from tests.support.processes import BIN, Process, Up, is_alive
from tests.support.proxy import DroppingProxy
from tests.support.waiting import until

PLAYERS, TABLES, DEPOSIT = [f"p{n}" for n in range(8)], ("by-hand", "timed"), 10**9
MAX_SETTLING_SECONDS = 10


def keep_betting(apis, player, acknowledged, stop):
    dice = random.Random(player)
    while not stop.is_set():
        table, key = dice.choice(TABLES), str(dice.random())
        number = insist(lambda t=table: dice.choice(apis).get(f"/tables/{t}")).json["round"]["round"]
        wagers = {dice.choice(["player", "banker", "tie"]): dice.randint(1, 999)}
        reply = insist(
            lambda n=number, w=wagers, t=table, k=key: dice.choice(apis).bet(n, player, w, table=t, key=k)
        )
        if reply.status == 201:
            acknowledged[reply.json["bet"]] = (table, number, player, wagers)


def keep_dealing(apis, stop):
    dice = random.Random(0)
    while not stop.wait(0.2):
        number = insist(lambda: dice.choice(apis).get("/tables/by-hand")).json["round"]["round"]
        verb, body = ("void", {"reason": "drill"}) if dice.random() < 0.1 else ("deal", None)
        insist(lambda n=number, v=verb, b=body: dice.choice(apis).post(f"/tables/by-hand/rounds/{n}/{v}", b))
        insist(lambda: dice.choice(apis).post("/tables/by-hand/rounds"))


def kill(up, word):
    until(lambda: up.child(word)).kill()


def kill_everything(up):
    up.process.kill()
    up.start()


def fill_disk(up):
    server = until(lambda: up.child("-server"))
    server.rlimit(psutil.RLIMIT_FSIZE, (1, 1))
    until(lambda: not is_alive(server))


def reach_maxmemory(up):
    def refusals():
        return up.redis.info("errorstats").get("errorstat_OOM", {"count": 0})["count"]

    before = refusals()
    up.redis.config_set("maxmemory", 1)
    until(lambda: refusals() > before + 10)
    up.redis.config_set("maxmemory", 0)


KILLS = {
    "API": lambda up: kill(up, "sabot serve"),
    "worker and clock": lambda up: kill(up, "sabot_workers"),
    "Redis": lambda up: kill(up, "-server"),
    "everything": kill_everything,
}
OTHER_FAULTS = {
    "queue wiped": lambda up: up.redis.delete("rq:", *up.redis.keys("rq:*")),
    "maxmemory": reach_maxmemory,
    **({"disk full": fill_disk} if hasattr(psutil, "RLIMIT_FSIZE") else {}),
}


def break_things(up, api, kills):
    """Returns what was done, and the longest that a round then waited to be settled."""
    dice, done, slowest = random.Random(1), Counter(), 0
    plan = [*dice.choices(list(KILLS), k=kills), *list(OTHER_FAULTS) * max(kills // 20, 1)]
    for fault in dice.sample(plan, len(plan)):
        time.sleep(dice.uniform(0, 0.3))
        started = time.monotonic()
        (KILLS | OTHER_FAULTS)[fault](up)
        number = insist(lambda: api.get("/tables/by-hand")).json["round"]["round"]
        until(
            lambda n=number: (
                insist(lambda: api.get(f"/tables/by-hand/rounds/{n}")).json["totals"] is not None
            ),
            60,
        )
        until(Client(up.url).is_ready)
        slowest = max(slowest, time.monotonic() - started)
        done[fault] += 1
    return done, slowest


def losses(api, acknowledged):
    events = {table: api.events(stream=f"tables/{table}") for table in TABLES}
    counts = Counter(
        (e["type"], e["data"]["bet"]) for each in events.values() for e in each if "bet" in e["data"]
    )
    expected = Counter((kind, bet) for bet in acknowledged for kind in ("bet_placed", "bet_settled"))
    yield from (
        f"{kind} {bet}: {counts[kind, bet]} in the log"
        for kind, bet in (counts - expected) + (expected - counts)
    )
    winners = {
        (t, e["data"]["round"]): e["data"]["winner"]
        for t in TABLES
        for e in events[t]
        if e["type"] == "round_resolved"
    }
    due = dict.fromkeys(PLAYERS, DEPOSIT)
    for table, number, player, wagers in acknowledged.values():
        ((spot, stake),), winner = wagers.items(), winners.get((table, number))
        due[player] += standard_payout(winner, spot, stake) - stake if winner else 0
    yield from (
        f"{player} has {api.balance(player)}, not {cents}"
        for player, cents in due.items()
        if api.balance(player) != cents
    )
    yield from (finding.message for finding in api.audit().findings)


def main(kills=100):
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        up, port = Up(folder / "data", "--processes", "1"), claim_port("127.0.0.1", 0)
        cleanup.callback(lambda: up.process.kill())
        proxy = DroppingProxy(
            folder / "proxy", lambda: unquote(up.variables["SABOT_REDIS_URL"].removeprefix("unix://"))
        )
        serve = [BIN / "sabot", "serve", "--port", port, "--processes", 1]
        cleanup.callback(Process(serve, up.log, **up.variables | {"SABOT_REDIS_URL": proxy.url}).kill)
        api, acknowledged, stop = up.operator(), {}, threading.Event()
        apis = [api, Operator(api.name, f"http://127.0.0.1:{port}", api.keys, api.verifier_key)]
        until(Client(apis[1].url).is_ready)
        api.table("by-hand")
        api.table("timed", betting_seconds=1, pause_seconds=0)
        for player in PLAYERS:
            api.deposit(player, DEPOSIT)
        api.open("by-hand")
        until(lambda: api.get("/tables/timed").ok()["round"])
        proxy.chance = 0.01
        with ThreadPoolExecutor(len(PLAYERS) + 1) as pool:
            load = [pool.submit(keep_betting, apis, player, acknowledged, stop) for player in PLAYERS]
            load.append(pool.submit(keep_dealing, apis, stop))
            try:
                done, slowest = break_things(up, api, kills)
            finally:
                stop.set()
        for each in load:
            each.result()
        for table in TABLES:
            api.settled(api.post(f"/tables/{table}/close").ok()["round"]["round"], table)
        found = list(losses(api, acknowledged))
    print(*found, f"faults {dict(done)}; {proxy.dropped} replies from Redis dropped", sep="\n")
    print(
        f"at most {slowest:.1f} s from a fault to the next settled round; {MAX_SETTLING_SECONDS} s are allowed"
    )
    print(f"{len(acknowledged)} bets acknowledged, {len(found)} losses")
    return bool(found) or not acknowledged or slowest > MAX_SETTLING_SECONDS


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
