"""`sabot verify`, as a whole command with its start. Keeping it on one core needs Linux."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import psutil

from ops.benchmark.long_log import write_log
from ops.benchmark.timing import Repeats, seconds_of
from tests.support.logs import KEY
from tests.support.processes import BIN


def use_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def verify_seconds(log):
    command = [BIN / "sabot", "verify", log, "--key", KEY]
    return seconds_of(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, preexec_fn=use_one_core)
    )


def speed(folder, scale):
    def peer(*arguments):
        command = [sys.executable, "-m", "ops.benchmark.peer", folder / "peer.sqlite", *arguments]
        return subprocess.check_output(command, text=True, preexec_fn=use_one_core).strip()

    log, table_id = write_log(folder, scale.events), peer("write", str(scale.events))
    runs = Repeats(
        scale,
        peer=lambda: float(peer("rebuild", table_id)),
        verify=lambda: scale.events / verify_seconds(log),
    )
    return {
        "verified_events": scale.events,
        "eventsourcing_per_second": round(runs.median("peer")),
        "verified_per_second": round(runs.median("verify")),
        "verify_vs_eventsourcing": runs.ratio("verify", "peer"),
        "verify_start_ms": round(1000 * median(verify_seconds(write_log(folder, 10)) for _ in range(7))),
    }


def peak_megabytes(log):
    """Sampled from outside, because a child's own accounting would start from this process's size."""
    verify, peak = psutil.Popen([BIN / "sabot", "verify", log, "--key", KEY], stdout=subprocess.DEVNULL), 0
    while verify.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, verify.memory_info().rss)
        time.sleep(0.02)
    assert verify.returncode == 0
    return peak / 1e6


def memory(folder, scale):
    small, large = write_log(folder, scale.events // 5), write_log(folder, 2 * scale.events)
    runs = Repeats(
        scale._replace(repeats=3), small=lambda: peak_megabytes(small), large=lambda: peak_megabytes(large)
    )
    return {"verify_peak_mb": round(runs.median("large")), "verify_memory_10x": runs.ratio("large", "small")}
