"""Bets over HTTP."""

import json
import os
import subprocess

from ops.benchmark.rig import HERE, PLAYERS
from ops.benchmark.timing import Repeats


def throughput(rig):
    many = [f"many-{number}" for number in range(50)]
    for table in ("one", *many):
        rig.api.table(table)
    # The server starts its threads as they are needed.
    rig.floor(), rig.bets(["one"])
    runs = Repeats(
        rig.scale,
        floor=rig.floor,
        one=lambda: rig.bets(["one"]),
        many=lambda: rig.bets(many),
        batch=lambda: rig.bets(["one"], size=100),
    )
    return {
        "floor_per_second": round(runs.median("floor")),
        "bets_per_second": round(runs.median("one")),
        "batch_bets_per_second": round(runs.median("batch")),
        "bet_vs_floor": runs.ratio("one", "floor"),
        "batch_vs_floor": runs.ratio("batch", "floor"),
        "one_table_vs_many": runs.ratio("one", "many"),
    }


def latency(rig):
    rig.api.table("latency")
    rate, number = round(rig.bets(["latency"]) / 2), rig.api.open("latency")
    given = {"RATE": rate, "DURATION": f"{4 * rig.scale.seconds}s", "PLAYERS": PLAYERS}
    given |= {"URL": f"{rig.up.url}/v1/tables/latency/rounds/{number}/bets", "KEY": rig.api.keys["admin"]}
    command = ["k6", "run", "--quiet", "--no-usage-report", "--address", "", HERE / "arrivals.js"]
    found = json.loads(
        subprocess.check_output(command, env=os.environ | {k: str(v) for k, v in given.items()})
    )
    rig.finish({"latency": number})
    unsent = found.get("dropped_iterations", {"values": {"count": 0}})["values"]["count"]
    return {
        "open_loop_per_second": rate,
        "open_loop_failed": found["http_req_failed"]["values"]["passes"] + unsent,
        "bet_p50_ms": found["accepted"]["values"]["med"],
        "bet_p99_ms": found["accepted"]["values"]["p(99)"],
    }
