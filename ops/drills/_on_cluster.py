"""What the Cluster drills share: three operators playing on it while something is done to each in turn."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from ops.drills._play import Play, is_a_lost_bet
from tests.support.cluster import deployment


def drill(faults, what, **variables):
    """Each fault gets the deployment and an operator's name. Returns whether anything was lost."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, deployment(Path(folder), **variables) as running:
        plays, slowest = [Play(apis, players=3) for apis in running.operators], 0
        with ExitStack() as load:
            for play in plays:
                load.enter_context(play.going())
            for number, fault in enumerate(faults):
                play = plays[number % len(plays)]
                play.await_bets(30)
                started = time.monotonic()
                fault(running, play.apis[0].name)
                play.await_a_settlement()
                slowest = max(slowest, time.monotonic() - started)
                running.cluster.await_health()
        found = [loss for play in plays for loss in play.losses()]
        archived = len(list(Path(folder).glob("archive/log/**/*.gz")))
    acknowledged = sum(len(play.acknowledged) for play in plays)
    lost = sum(map(is_a_lost_bet, found))
    print(*found[:40], f"at most {slowest:.1f} s from a fault to the operator's next settled round", sep="\n")
    print(
        f"{len(faults)} {what}, {archived} files archived meanwhile; {acknowledged} bets acknowledged,"
        f" {lost} of them lost, {len(found)} losses in all"
    )
    return bool(found)
