"""Breaks a stack under load in every ordinary way, then counts the money: `ops/drill crash [KILLS [SECONDS]]`.

Half of the requests go through a second API process, whose replies from Redis are sometimes dropped. A full disk
is a limit on the size of Redis's files, which makes its writes fail in the same way; that needs Linux.
SECONDS is the most that a fault may delay a settlement.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

import psutil

from ops.drills._play import Play
from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from tests.support.api import Operator
from tests.support.processes import BIN, Process, Up, is_alive
from tests.support.proxy import DroppingProxy
from tests.support.waiting import until

MAX_SETTLING_SECONDS = 10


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


def break_things(up, play, kills):
    """Returns what was done, and the longest that a round then waited to be settled."""
    dice, done, slowest = random.Random(1), Counter(), 0
    plan = [*(list(KILLS) * kills)[:kills], *list(OTHER_FAULTS) * max(kills // 20, 1)]
    for fault in dice.sample(plan, len(plan)):
        time.sleep(dice.uniform(0, 0.3))
        started = time.monotonic()
        (KILLS | OTHER_FAULTS)[fault](up)
        play.await_a_settlement()
        until(Client(up.url).is_ready)
        slowest = max(slowest, time.monotonic() - started)
        done[fault] += 1
        if not done.total() % 100:
            print(f"{done.total()} of {len(plan)} faults", file=sys.stderr)
    return done, slowest


def main(kills=100, most_seconds=MAX_SETTLING_SECONDS):
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        up, port = (
            Up(folder / "data", "--processes", "1", SABOT_ARCHIVE_EVENTS=256),
            claim_port("127.0.0.1", 0),
        )
        cleanup.callback(lambda: up.process.kill())
        proxy = DroppingProxy(
            folder / "proxy", lambda: unquote(up.variables["SABOT_REDIS_URL"].removeprefix("unix://"))
        )
        serve = [BIN / "sabot", "serve", "--port", port, "--processes", 1]
        cleanup.callback(Process(serve, up.log, **up.variables | {"SABOT_REDIS_URL": proxy.url}).kill)
        api = up.operator()
        apis = [api, Operator(api.name, f"http://127.0.0.1:{port}", api.keys, api.verifier_key)]
        until(Client(apis[1].url).is_ready)
        play, proxy.chance = Play(apis, players=8), 0.01
        with play.going():
            done, slowest = break_things(up, play, kills)
        found = play.losses()
        archived = len(list((up.data / "archive").glob("log/**/*.gz")))
    print(*found, f"faults {dict(done)}; {proxy.dropped} replies from Redis dropped", sep="\n")
    print(f"at most {slowest:.1f} s from a fault to the next settled round; {most_seconds} s are allowed")
    print(
        f"{archived} files archived meanwhile; {len(play.acknowledged)} bets acknowledged, {len(found)} losses"
    )
    return bool(found) or not play.acknowledged or slowest > most_seconds


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
