"""Plays some rounds and then ten times as many, and compares Redis's memory: `ops/drill archive [ROUNDS]`.

Memory rises and falls as shoes are archived, so each figure is the peak over the last half of its rounds. Retry
keys expire after a second here, as they would after a day.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from tests.support.desk import Desk
from tests.support.processes import RedisServer

BETS_A_ROUND, STEP, MOST = 50, 10, 1.2


def peak_while_playing(desk, client, rounds):
    sizes = []
    for _ in range(rounds // STEP):
        desk.play(STEP, BETS_A_ROUND)
        sizes.append(client.info("memory")["used_memory"])
        desk.archive()
    return max(sizes[len(sizes) // 2 :])


def main(rounds=600):
    with tempfile.TemporaryDirectory() as folder, closing(RedisServer()) as server:
        archive = Path(folder) / "archive"
        settings = Settings(
            server.url, server.url, Path(folder) / "s", bet_key_seconds=1, archive=str(archive)
        )
        initialise(settings)
        desk, empty = Desk(Service(settings)), server.client.info("memory")["used_memory"]
        desk.table()
        for player in ("ann", "bo"):
            desk.deposit(player, 10**9)
        few, many = (peak_while_playing(desk, server.client, n) - empty for n in (rounds, 9 * rounds))
        findings, bets = desk.findings(), 10 * rounds * BETS_A_ROUND
        archived = sum(path.stat().st_size for path in archive.rglob("*") if path.is_file())
    print(f"{archived / 1e6:.1f} MB in the archive, {archived / bets:.0f} bytes a bet; findings: {findings}")
    print(
        f"Redis holds {few / 1e6:.1f} MB at {rounds} rounds and {many / 1e6:.1f} MB at {10 * rounds}"
        f" ({bets} bets): {many / few:.2f} times, and {MOST} is allowed"
    )
    return bool(findings) or many / few > MOST


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
