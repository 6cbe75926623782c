"""Measures what idle own tables cost: `ops/drill solo [COUNT]`.

It compares a stack that has ten own tables with the same stack once it has 10,000. Each has played one round.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from ops.benchmark.timing import seconds_of
from sabot.store.keyspace import Keys
from sabot.store.log.streams import AWAKE_SECONDS
from tests.support.api import insist
from tests.support.desk import Desk
from tests.support.processes import BIN, Up, environment
from tests.support.waiting import until

IDLE_SECONDS, MOST_RATIO = 20, 1.5
METRICS = {"Authorization": f"Bearer {'m' * 16}"}


def add_players(desk, numbers):
    for player in (f"p{number}" for number in numbers):
        desk.deposit(player, 100)
        desk.bet(desk.open(table := desk.own_table(player)), player, {"banker": 100}, table)
        desk.deal(1, table)
    until(lambda: not desk.store.redis.zcard(Keys(desk.operator).marks), 600, every=1)
    time.sleep(AWAKE_SECONDS + 5)


def cpu_seconds(up):
    return sum(sum(each.cpu_times()[:2]) for each in up.process.family())


def whole_round(api, table):
    api.post(f"/tables/{table}/client-seeds", {"seed": "mine"}).ok()
    api.bet(number := api.open(table), "ann", {"banker": 100}, table).ok()
    assert api.post(f"/tables/{table}/rounds/{number}/deal?wait=settled").ok()["status"] == "settled"


def measure(up, api, table):
    before, began = cpu_seconds(up), int(time.time() * 1000)
    time.sleep(IDLE_SECONDS)
    idle = (cpu_seconds(up) - before) / IDLE_SECONDS

    def ms(call, times):
        return 1000 * median(seconds_of(call) for _ in range(times))

    return {
        "idle, percent of a core": 100 * idle,
        "a solo round, ms": ms(lambda: whole_round(api, table), 101),
        "the warehouse's next page, ms": ms(lambda: api.get(f"/bets?from={began}&limit=10").ok(), 31),
        "the list of tables, ms": ms(lambda: api.get("/tables").ok(), 31),
        "lines of metrics": api.get("//metrics", headers=METRICS).content.count(b"\n"),
    }


def main(count="10000"):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ExitStack() as ending:
        ending.callback((up := Up(Path(folder) / "data", SABOT_METRICS_TOKEN="m" * 16)).process.kill)
        (api := up.operator()).table("solo", solo=True)
        api.keys["admin"] = api.post("/keys", {"role": "admin", "rate": 10**6}).ok()["key"]
        api.deposit("ann", 10**9)
        table = (desk := Desk(up.service, api.name, api.keys)).own_table("ann")
        add_players(desk, range(10))
        few, memory = measure(up, api, table), up.redis.info("memory")["used_memory"]
        add_players(desk, range(10, int(count)))
        many = measure(up, api, table)
        print(f"{'':32}{10:>10}{count:>10}")
        for name in few:
            print(f"{name:32}{few[name]:10.1f}{many[name]:10.1f}")
        print(
            f"Redis holds {(up.redis.info('memory')['used_memory'] - memory) // int(count)} bytes for each player"
        )
        print(f"the warehouse's first page takes {seconds_of(lambda: api.get('/bets').ok()):.1f} s")
        up.child("-server").kill()
        print(f"after a kill of Redis, a round opens in {seconds_of(lambda: reopen(api, table)):.1f} s")
        command, began = (
            [BIN / "sabot", "verify", up.url, "--key", api.verifier_key, "--json"],
            time.monotonic(),
        )
        done = subprocess.run(
            command, env=environment(SABOT_API_KEY=api.keys["auditor"]), stdout=subprocess.PIPE
        )
        verdict = json.loads(done.stdout)["verdict"]
        print(f"`sabot verify` of the server takes {time.monotonic() - began:.0f} s: {verdict}")
    # A few milliseconds, or a percent of a core, are noise.
    grown = [name for name in few if many[name] > MOST_RATIO * few[name] + 1]
    print(f"grown by more than half: {', '.join(grown) or 'none'}")
    return bool(grown) or verdict != "pass"


def reopen(api, table):
    insist(lambda: api.post(f"/tables/{table}/client-seeds", {"seed": "again"})).ok()
    insist(lambda: api.post(f"/tables/{table}/rounds")).ok()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
