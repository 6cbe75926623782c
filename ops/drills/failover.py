"""Kills a Cluster's primaries under load, then counts the money: `ops/drill failover [KILLS] [REPLICAS]`.

Before every other kill the replica is cut off for a moment, so that it takes over without the last writes. With
REPLICAS 0 those have been acknowledged: the operators freeze, the drill promotes them, and it counts the loss.
"""

import sys
import time

from ops.drills._on_cluster import drill
from tests.support.processes import sabot
from tests.support.waiting import until

CUT_OFF_SECONDS = 0.7


def kill_primary(running, operator, cut_off=False):
    primary, replica = running.cluster.holders(operator)
    (process,) = replica.process.family()
    if cut_off:
        process.suspend()
        primary.client.client_kill_filter(_type="replica")
        time.sleep(CUT_OFF_SECONDS)
    primary.kill()
    process.resume()
    until(lambda: replica in running.cluster.primaries())
    primary.start()
    if running.variables.get("SABOT_REPLICAS") == 0:
        until(lambda: sabot("promote", operator, env=running.variables).returncode == 0)


def cut_off_and_kill(running, operator):
    kill_primary(running, operator, cut_off=True)


def main(kills=20, replicas=None):
    faults = ([cut_off_and_kill, kill_primary] * kills)[:kills]
    return drill(faults, "primaries killed", **({} if replicas is None else {"SABOT_REPLICAS": replicas}))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
