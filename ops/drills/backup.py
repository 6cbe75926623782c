"""Compares a backup's cost after some history and after ten times as much: `ops/drill backup [ROUNDS] [NEW]`.

The history is played and archived with a backup every NEW rounds, so the chain grows tenfold too. Each figure is the
median of the last few backups. They run in this process, so that Python's start does not hide a difference, and
Redis's CPU time is added. At the end the archive is deleted, and the first and last backups are restored.
"""

import shutil
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from sabot.app.recovery.backups import back_up
from sabot.app.recovery.deployment import initialise
from sabot.app.recovery.reading import Backup
from sabot.app.recovery.restore import restore
from sabot.app.service import Service, open_store
from sabot.app.settings import Settings
from sabot.store.archive import segments
from sabot.store.log.streams import Stream
from tests.support.desk import Desk
from tests.support.processes import RedisServer

BETS_A_ROUND, MEASURED, MOST = 50, 5, 1.5


def counters(client, place):
    """CPU seconds, bytes written to the chain, and bytes read from Redis."""
    info = client.info()
    written = sum(path.stat().st_size for path in place.rglob("*") if path.is_file())
    return info["used_cpu_user"] + info["used_cpu_sys"], written, info["total_net_output_bytes"]


def play_and_back_up(desk, client, place, rounds):
    """Returns the backup's address, and its costs."""
    desk.play(rounds, BETS_A_ROUND)
    desk.deposit("ann", 1)
    desk.archive()
    # A real backup is a new process, which has read nothing yet.
    segments._lines.cache_clear()
    before, began = counters(client, place), time.process_time()
    taken = back_up(desk.service.settings, str(place), incremental=True)
    own = time.process_time() - began
    cpu, *others = (now - then for now, then in zip(counters(client, place), before, strict=True))
    return taken.address, (1000 * (own + cpu), *others)


def table_of(store, operator):
    stream = Stream(store, operator, "table/t")
    return [line for page in stream.pages(0, stream.size()) for line in page]


def faults_of_a_restore(settings, operator, address, lines):
    with closing(RedisServer()) as server:
        settings = replace(settings, redis_url=server.url, archive=str(server.folder / "archive"))
        return len(restore(settings, Backup(address))) + (table_of(open_store(settings), operator) != lines)


def main(rounds=250, new=50):
    with tempfile.TemporaryDirectory() as folder, closing(RedisServer()) as server:
        archive, place = Path(folder) / "archive", Path(folder) / "chain"
        settings = Settings(
            server.url, server.url, Path(folder) / "s", bet_key_seconds=1, archive=str(archive)
        )
        initialise(settings)
        desk, count = Desk(Service(settings)), rounds // new
        desk.table()
        for player in ("ann", "bo"):
            desk.deposit(player, 10**9)
        taken = [play_and_back_up(desk, server.client, place, new)]
        kept = {taken[0][0]: table_of(desk.store, desk.operator)}
        taken += [play_and_back_up(desk, server.client, place, new) for _ in range(10 * count - 1)]
        kept[taken[-1][0]] = last = table_of(desk.store, desk.operator)
        shutil.rmtree(archive)
        faults = sum(faults_of_a_restore(settings, desk.operator, *each) for each in kept.items())
    ratios = []
    for index, unit in enumerate(("ms of CPU", "bytes written", "bytes read from Redis")):
        few, many = (median(costs[index] for _, costs in part[-MEASURED:]) for part in (taken[:count], taken))
        ratios.append(many / few)
        print(
            f"{few:,.0f} {unit} after {rounds} rounds, {many:,.0f} after {10 * rounds}: {many / few:.2f} times"
        )
    print(
        f"{len(taken)} backups of {new} rounds each, {len(last)} events; at most {max(ratios):.2f} times the cost,"
        f" and {MOST} is allowed; {len(kept)} restores without the archive, with {faults} faults"
    )
    return bool(faults) or max(ratios) > MOST


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
