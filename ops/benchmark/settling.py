"""From the deal to `settled`."""

import time
import uuid
from statistics import median, quantiles

from ops.benchmark.rig import PLAYERS
from ops.benchmark.timing import Repeats, seconds_of
from sabot.store.derived.tables import load_table
from tests.support.waiting import until

LARGE_ROUND, TIMED_TABLES, BETS_A_TIMED_ROUND = 10_000, 200, 10


def place(api, table, number, count, may_be_late=False):
    for first in range(0, count, 1000):
        bets = [
            {"player_id": f"p{n % PLAYERS}", "wagers": {"banker": 100}, "key": uuid.uuid4().hex}
            for n in range(first, min(first + 1000, count))
        ]
        results = api.post(f"/tables/{table}/rounds/{number}/bets/batch", {"bets": bets}).ok()["results"]
        assert may_be_late or {each["status"] for each in results} == {201}


def one_large_round(rig):
    api, sizes = rig.api, []
    api.table("large")

    def used():
        return rig.up.redis.info("memory")["used_memory"]

    def settle():
        before, number = used(), api.open("large")
        place(api, "large", number, LARGE_ROUND)
        path = f"/tables/large/rounds/{number}"
        seconds = seconds_of(lambda: until(lambda: api.post(f"{path}/deal?wait=settled").ok()["totals"], 300))
        assert api.get(path).ok()["totals"]["EUR"]["bets"] == LARGE_ROUND
        rig.finish({})
        sizes.append((used() - before) / LARGE_ROUND)
        return LARGE_ROUND / seconds

    runs = Repeats(rig.scale, floor=rig.floor, settle=settle)
    return {
        "settled_per_second": round(runs.median("settle")),
        "settle_vs_floor": runs.ratio("settle", "floor"),
        "redis_bytes_per_bet": round(median(sizes)),
    }


def timed_tables(rig):
    """By the log's own times."""
    api, tables, seen = rig.api, [f"timed-{number}" for number in range(TIMED_TABLES)], set()
    for table in tables:
        api.table(table, betting_seconds=5, pause_seconds=1)
        time.sleep(6 / TIMED_TABLES)
    deadline = time.monotonic() + 6 * rig.scale.repeats
    while time.monotonic() < deadline:
        for table in tables:
            round_ = load_table(rig.up.service.store, api.name, table).table.round
            if round_.phase == "open" and (table, round_.number) not in seen:
                seen.add((table, round_.number))
                place(api, table, round_.number, BETS_A_TIMED_ROUND, may_be_late=True)
            time.sleep(2 / TIMED_TABLES)
    for table in tables:
        api.post(f"/tables/{table}/close").ok()
    rig.finish({})
    waits = []
    for events in (api.events(stream=f"tables/{table}") for table in tables):
        at = {(each["type"], each["data"].get("round")): each["at"] for each in events}
        bet_on = [number for kind, number in at if kind == "bet_placed"]
        waits += [
            at["round_settled", n] - at["round_resolved", n] for n in bet_on if ("round_opened", n + 1) in at
        ]
    return {
        "timed_rounds": len(waits),
        "deal_to_settled_p50_ms": round(median(waits)),
        "deal_to_settled_p99_ms": round(quantiles(waits, n=100)[98]),
    }
