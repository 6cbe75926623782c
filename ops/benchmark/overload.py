"""Three times the peak, offered in an open loop; and many operators that do nothing."""

import asyncio
import json
import time
from collections import Counter
from statistics import median

from ops.benchmark.rig import PLAYERS
from ops.benchmark.wire import Client, run
from sabot.app.operators.operators import create_operator, new_keys
from sabot.store.log.streams import Stream
from sabot.table.events import BetPlaced
from tests.support.waiting import until

OVERLOAD_SECONDS, IDLE_OPERATORS = 20, 10_000


def three_times_the_peak(rig):
    api, quiet = rig.api, rig.operator()
    api.table("flood")
    peak = median(rig.bets(["flood"]) for _ in range(3))
    for each in (api, quiet):
        each.table("on-time", betting_seconds=5, pause_seconds=1)
    number = api.open("flood")
    statuses, acknowledged, in_time, served_ms = run(_offer(rig, quiet, number, 3 * peak))
    rig.finish({"flood": number})
    stream, late_ms = Stream(rig.up.service.store, api.name, "table/flood"), []
    placed = {
        each.event.bet for each in stream.search([BetPlaced], 0, stream.size()) if each.event.round == number
    }
    for each in (api, quiet):
        rounds = each.get("/tables/on-time/rounds").ok()["rounds"]
        late_ms += (it["closed_at"] - it["closes_at"] for it in rounds if it["closed_at"])
        each.post("/tables/on-time/close").ok()
    return {
        "overload_offered_per_second": round(statuses.total() / OVERLOAD_SECONDS),
        "overload_vs_peak": in_time / OVERLOAD_SECONDS / peak,
        "overload_neither_placed_nor_refused": statuses.total() - statuses[201] - statuses[503],
        "overload_acknowledged_lost": len(acknowledged - placed),
        "overload_placed_unanswered": len(placed - acknowledged),
        "overload_latest_deal_ms": max(late_ms),
        "overload_quiet_caller_ms": served_ms,
    }


async def _offer(rig, quiet, number, rate):
    flood, other = Client(rig.up.port, rig.api.keys["admin"]), Client(rig.up.port, quiet.keys["admin"])
    statuses, acknowledged, waits = Counter(), set(), []

    async def bet(index):
        body = {"player_id": f"p{index % PLAYERS}", "wagers": {"banker": 100}}
        status, reply = await flood.send(
            f"/v1/tables/flood/rounds/{number}/bets", body, f"flood {number} {index}"
        )
        statuses[status] += 1
        if status == 201:
            acknowledged.add(json.loads(reply)["bet"])

    async def ask_quietly():
        """The slowest answer counts, during the load and for a second after it."""
        while (asked := time.monotonic()) < began + OVERLOAD_SECONDS + 1:
            await other.ok("/tables/on-time")
            assert (await other.send("/healthz"))[0] == 200
            waits.append(time.monotonic() - asked)
            await asyncio.sleep(0.25)

    async with asyncio.TaskGroup() as tasks:
        began, sent = time.monotonic(), 0
        tasks.create_task(ask_quietly())
        while (elapsed := time.monotonic() - began) < OVERLOAD_SECONDS:
            for index in range(sent, sent := int(elapsed * rate)):
                tasks.create_task(bet(index))
            await asyncio.sleep(0.005)
        in_time = len(acknowledged)
    flood.close()
    return statuses, acknowledged, in_time, round(1000 * max(waits))


def idle_operators(rig):
    api, store, times = rig.api, rig.up.service.store, []
    api.table("lone")
    kept = rig.up.data / "archive" / "checkpoints"

    def deal_to_settled_ms():
        """By the log's own times."""
        api.bet(number := api.open("lone"), "p0", {"banker": 100}, "lone").ok()
        time.sleep(0.05)
        api.post(f"/tables/lone/rounds/{number}/deal?wait=settled").ok()
        api.settled(number, "lone")
        at = {each["type"]: each["at"] for each in api.events(stream="tables/lone")[-10:]}
        return at["round_settled"] - at["round_resolved"]

    for first, last in ((0, 10), (10, IDLE_OPERATORS)):
        for name in (f"idle-{number}" for number in range(first, last)):
            create_operator(store, name, new_keys(name))
        # A new operator has work until its first checkpoint is signed and in the archive.
        until(lambda: not any(rig.up.redis.scan_iter("sabot:{idle-*}:marks", 100_000)), 300, every=1)
        until(lambda count=last: len(list(kept.glob("idle-*"))) == count, 300, every=1)
        time.sleep(3)
        times.append(median(deal_to_settled_ms() for _ in range(121)))
    return {"idle_10_ms": times[0], "idle_10000_ms": times[1], "idle_10000_vs_10": times[1] / times[0]}
