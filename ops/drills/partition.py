"""Cuts real links between APIs, workers, primaries, replicas and sentinels under load: `ops/drill partition --help`.

It needs Linux, root and iproute2. With `--wait` below `--replicas`, Redis can lose what was acknowledged: the
operators then freeze, the drill promotes them, and it counts the loss.
"""

import argparse
import os
import random
import shutil
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path

from ops.drills import _sightings
from ops.drills._network import network
from ops.drills._play import is_a_lost_bet
from ops.drills._sentinels import Sentinels
from ops.drills._splits import DIRECTIONS, KINDS, Places
from ops.drills._watched_play import WatchedPlay
from tests.support.cluster import Cluster, Deployment
from tests.support.processes import sabot
from tests.support.waiting import until

STORES = {"sentinel": Sentinels, "cluster": Cluster}
# How long Redis waits before it takes a silent server for dead.
TIMEOUT_MS = 1000
# A one-way cut need not lead to a failover.
FAILOVER_SECONDS = 8

LOST, MISCOUNTED = "acknowledged bets lost", "other faults of money or the audit"
CHECKS = (
    LOST,
    _sightings.SHOWN_TWICE,
    _sightings.BET_ON_SEEN,
    _sightings.CONTRADICTED,
    _sightings.FORKED,
    _sightings.MISFED,
    MISCOUNTED,
)


class Drill:
    def __init__(self, net, running, seed, has_spare_replica):
        self._net, self._running, self._store, self._dice = net, running, running.cluster, random.Random(seed)
        self.plays = [WatchedPlay(apis) for apis in running.operators]
        self.counts, self.freezes, self.slowest, self._has_spare_replica = Counter(), 0, 0, has_spare_replica
        # Held while an old primary may still play, which rules out `sabot promote`.
        self._splitting = threading.Lock()

    def split(self, number):
        dice, kind, play = self._dice, KINDS[number % len(KINDS)], self._dice.choice(self.plays)
        (direction,) = dice.choices(list(DIRECTIONS), [3, 1, 1])
        primary, *replicas = self._store.holders(play.name)
        split, before = kind(self._places(primary, replicas), dice), self._store.primaries()
        began, seconds = time.monotonic(), dice.uniform(0.5, 1.5 if split.fails_over else 4)
        # A primary that is all alone confirms nothing, so an operator may be promoted meanwhile.
        with nullcontext() if split.plays_on and self._has_spare_replica else self._splitting:
            self._cut(split, direction, replicas)
            if split.plays_on and direction == "both ways":
                able = [each for each in self.plays if each is not play or self._has_spare_replica]
                _await_play(able, settling=able)
            time.sleep(seconds)
            has_two = primary.is_primary() and any(replica.is_primary() for replica in replicas)
            self._net.heal()
            healed = time.monotonic()
            self._store.await_health()
        mended = time.monotonic()
        _await_play(self.plays, settling=[play])
        self.slowest = max(self.slowest, time.monotonic() - healed)
        moved = len(set(self._store.primaries()) - set(before))
        self.counts.update(one_way=direction != "both ways", failovers=moved, two_primaries=has_two)
        print(
            f"{number + 1}: {kind.__name__}, {direction}, for {healed - began:.1f} s; {moved} failovers; Redis was"
            f" whole after {mended - healed:.1f} s, and play after {time.monotonic() - healed:.1f} s",
            flush=True,
        )

    def _cut(self, split, direction, replicas):
        for step, links in enumerate(split.steps):
            time.sleep(0.5 if step else 0)
            self._net.cut(DIRECTIONS[direction](links))
        deadline = time.monotonic() + FAILOVER_SECONDS * split.fails_over
        while time.monotonic() < deadline and not any(replica.is_primary() for replica in replicas):
            time.sleep(0.1)

    def _places(self, primary, replicas):
        voters = [each.host for each in self._store.voters() if each is not primary]
        replicas, sites = [each.host for each in replicas], self._running.sites
        for hosts in (voters, replicas):
            # In an order that depends only on the seed.
            hosts.sort()
            self._dice.shuffle(hosts)
        own = [host for site in sites for host in site]
        servers = [host for host in self._net.hosts.values() if host not in own]
        loyal = voters[: (len(voters) - 1) // 2]
        # A Cluster's queue mostly stays in reach of both sides, or the old primary's worker would get no job.
        servers = [host for host in servers if host.name != "queue" or self._dice.random() < 0.3]
        return Places(primary.host, replicas, voters, loyal, self._dice.choice(sites), servers, own)

    def keep_promoting(self, stop):
        """As the person on call does. A failover can still begin just after a split has ended."""
        while not stop.wait(0.5):
            with self._splitting:
                for play in self.plays:
                    if play.is_frozen():
                        done = sabot("promote", play.name, env=self._running.variables)
                        print(done.stdout.partition("\n")[0] or done.stderr.strip(), flush=True)
                        self.freezes += done.returncode == 0

    def findings(self):
        """Ends the play. Yields a kind and a description for each."""
        for play in self.plays:
            yield from (
                (LOST if is_a_lost_bet(loss) else MISCOUNTED, f"{play.name}: {loss}")
                for loss in play.losses()
            )
            yield from play.contradictions()


def _await_play(plays, settling):
    """Until each has taken a bet through each API, and those in `settling` have settled a round."""
    taken = {api: len(api.bets) for play in plays for api in play.apis}
    until(lambda: all(len(api.bets) > count for api, count in taken.items()), 60, 0.1)
    for play in settling:
        play.await_a_settlement()


def _keep_logs(folder, kept):
    kept.mkdir(parents=True, exist_ok=True)
    shutil.copy(folder / "sabot.log", kept)
    for output in folder.glob("*/output"):
        shutil.copy(output, kept / f"{output.parent.name}.log")


def run(mode, splits, seed, replicas, wait, logs):
    """Returns the lines that sum it up, and whether anything was lost."""
    with network() as net, ExitStack() as cleanup:
        store = STORES[mode](net.folder, cleanup, net.host, replicas, TIMEOUT_MS)
        running = Deployment(net.folder, cleanup, store, net.host, SABOT_REPLICAS=wait)
        if logs:
            cleanup.callback(_keep_logs, net.folder, logs / mode)
        drill = Drill(net, running, seed, 0 < wait < replicas)
        promoting, stop = cleanup.enter_context(ThreadPoolExecutor(1)), threading.Event()
        cleanup.callback(stop.set)
        promoter = promoting.submit(drill.keep_promoting, stop)
        with ExitStack() as load:
            for play in drill.plays:
                load.enter_context(play.going())
            # The clients insist, so after an error they end only once the network is whole.
            load.callback(net.heal)
            for number in range(splits):
                drill.split(number)
        found = list(drill.findings())
    promoter.result()
    for check in CHECKS:
        for what in [what for kind, what in found if kind == check][:5]:
            print(f"{check}: {what[:300]}")
    counts, kinds = drill.counts, Counter(kind for kind, _ in found)
    seen = {
        name: sum(len(getattr(play.sightings, name)) for play in drill.plays)
        for name in ("coups", "receipts", "checkpoints", "lines")
    }
    return [
        f"{mode} --seed {seed} --replicas {replicas} --wait {wait}:",
        f"  {splits} splits, {counts['one_way']} one-way, {counts['two_primaries']} with two primaries alive;"
        f" {counts['failovers']} failovers, {drill.freezes} freezes",
        f"  at most {drill.slowest:.1f} s from the end of a split to bets at both APIs and a settled round",
        f"  {sum(len(play.acknowledged) for play in drill.plays)} bets acknowledged; seen: {seen['coups']} coups,"
        f" {seen['receipts']} receipts, {seen['checkpoints']} checkpoints, {seen['lines']} feed lines",
        *(f"  {kinds[check]} {check}" for check in CHECKS),
    ], bool(found)


def main():
    parser = argparse.ArgumentParser("ops/drill partition", description=__doc__)
    parser.add_argument("mode", nargs="?", choices=list(STORES), help="by default one after the other")
    parser.add_argument("--splits", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicas", type=int, choices=[1, 2], default=1, help="of each primary")
    parser.add_argument("--wait", type=int, choices=[0, 1, 2], help="SABOT_REPLICAS; by default all replicas")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the logs of Sabot and Redis")
    given = parser.parse_args()
    if (wait := given.replicas if given.wait is None else given.wait) > given.replicas:
        parser.error("--wait cannot be more than --replicas")
    if sys.platform != "linux" or os.geteuid() or not shutil.which("ip"):
        parser.error("making network namespaces takes Linux, root and `ip` (apt-get install iproute2)")
    modes = [given.mode] if given.mode else STORES
    results = [run(mode, given.splits, given.seed, given.replicas, wait, given.logs) for mode in modes]
    print(*(line for lines, _ in results for line in lines), sep="\n")
    return any(has_losses for _, has_losses in results)


if __name__ == "__main__":
    sys.exit(main())
