"""Writes a long, honest log with the pure code alone."""

from sabot import canonical
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import header_line
from sabot.log.merkle import Tree
from tests.support.logs import SIGNER, Play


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
    folder = folder / f"log-{events}"
    if folder.exists():
        return folder
    folder.mkdir()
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
    return folder
