"""Runs the parts of the benchmark, and holds each ratio to its target."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from ops.benchmark import betting, evening, history, offline, overload, settling, witnessed
from ops.benchmark.rig import Rig
from ops.benchmark.timing import FULL, QUICK

ON_A_STACK = {
    "evening": evening.with_the_ledger,
    "wallet": evening.with_a_wallet,
    "bets": betting.throughput,
    "latency": betting.latency,
    "settle": settling.one_large_round,
    "timed": settling.timed_tables,
    "history": history.old_table,
    "overload": overload.three_times_the_peak,
    "idle": overload.idle_operators,
}
APART = {"verify": offline.speed, "memory": offline.memory, "witnessed": witnessed.measure}
AT_LEAST = {
    "evening_vs_floor": 0.6,
    "wallet_evening_vs_floor": 0.3,
    "overload_vs_peak": 0.6,
    "bet_vs_floor": 0.5,
    "batch_vs_floor": 3,
    "one_table_vs_many": 0.9,
    "settle_vs_floor": 4,
    "verify_vs_eventsourcing": 3,
    "old_table_vs_new": 0.9,
}
AT_MOST = {
    "verify_memory_10x": 1.2,
    "idle_10000_vs_10": 1.5,
    "nightly_10x": 1.3,
    "witness_cost_percent": 5,
    "cosigned_within_ms": 5000,
    "overload_acknowledged_lost": 0,
    "overload_quiet_caller_ms": 1000,
}


def measure(parts, scale):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if on_a_stack := [ON_A_STACK[name] for name in parts if name in ON_A_STACK]:
            with Rig(Path(folder), scale) as rig:
                for part in on_a_stack:
                    yield part(rig)
                yield rig.audit()
        yield from (APART[name](Path(folder), scale) for name in parts if name in APART)


def main():
    parser = argparse.ArgumentParser(prog="ops/bench")
    parser.add_argument("--quick", action="store_true", help="shorter runs, and logs a fifth of the size")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", action="append", choices=[*ON_A_STACK, *APART])
    given, figures = parser.parse_args(), {}
    for found in measure(given.only or [*ON_A_STACK, *APART], QUICK if given.quick else FULL):
        for name, value in found.items():
            figures[name] = round(value, 2) if isinstance(value, float) else value
            print(f"{name:<38}{figures[name]}", file=sys.stderr if given.json else sys.stdout, flush=True)
    missed = [name for name, least in AT_LEAST.items() if figures.get(name, least) < least]
    missed += [name for name, most in AT_MOST.items() if figures.get(name, most) > most]
    print(
        json.dumps(figures | {"missed": missed}) if given.json else f"missed: {', '.join(missed) or 'none'}"
    )
    return bool(missed) or figures.get("audit", "pass") != "pass"


sys.exit(main())
