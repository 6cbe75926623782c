"""Verifies a log and one ten times its size, and compares peak memory: `ops/drill memory [EVENTS]`."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from sabot import canonical
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import header_line
from sabot.log.merkle import Tree
from tests.support.logs import KEY, SIGNER, Play
from tests.support.processes import BIN

MOST = 1.2


class Spool:
    """Stands in for a list of events, and keeps them on disk."""

    def __init__(self, path, stream, first=()):
        self._path, self._stream, self._tree, self._body = (
            path,
            stream,
            Tree(),
            path.with_suffix(".body").open("w+b"),
        )
        for event in first:
            self.append(event)

    def __len__(self):
        return self._tree.size

    def __iter__(self):
        return iter(())

    def append(self, event):
        self._tree.append(line := canonical.encode(event))
        self._body.write(line + b"\n")

    def sign(self):
        note = SIGNER.sign(Checkpoint(f"test/casino/1/{self._stream}", len(self), self._tree.root()).text)
        self._body.seek(0)
        with self._path.open("wb") as file:
            file.write(header_line(note) + b"\n")
            file.writelines(self._body)
        self._body.close()


def write_log(folder, events):
    """Fifty players bet in every round, and a deposit between rounds keeps the accounts crossing streams."""
    play, players = Play(), [f"player-{n}" for n in range(50)]
    play.events, play.cashier = (
        Spool(folder / "t.jsonl", "table/t", play.events),
        Spool(folder / "c.jsonl", "cashier"),
    )
    for player in players:
        play.deposit(player, 10**9)
    while len(play.events) < events:
        play.deposit(players[play.open() % 50], 1)
        for player in players:
            play.bet(player, {"banker": 100})
        play.deal()
    play.events.sign()
    play.cashier.sign()


def peak_megabytes(events):
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder), events)
        started = time.monotonic()
        verify = subprocess.Popen([BIN / "sabot", "verify", folder, "--key", KEY], stdout=subprocess.DEVNULL)
        peak = 0
        # A child's own accounting would start from this process's size.
        while verify.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(verify.pid).memory_info().rss / 1e6)
            time.sleep(0.02)
        if verify.returncode:
            sys.exit("the log did not verify")
        print(f"{events} events: {peak:.1f} MB, {events / (time.monotonic() - started):.0f} events a second")
        return peak


if __name__ == "__main__":
    small = int(sys.argv[1]) if sys.argv[1:] else 200_000
    ratio = 1 / peak_megabytes(small) * peak_megabytes(10 * small)
    print(f"ratio {ratio:.2f}; at most {MOST} is wanted")
    sys.exit(ratio > MOST)
