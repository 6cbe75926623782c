"""Finds a bet's id that an operator has used in more than one round, at any of its tables."""

import sqlite3
import weakref
from collections.abc import Iterator

from sabot import canonical
from sabot.audit.report import MAX_FINDINGS

_REPEATED = "SELECT id, min(run), max(run) FROM bets GROUP BY id HAVING min(run) < max(run) LIMIT ?"


class BetIds:
    """The ids spill to a temporary file and are sorted once, which is far cheaper than looking each one up."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE bets (id TEXT, run INTEGER)")
        self._database.execute("CREATE TABLE runs (stream TEXT, round INTEGER)")
        weakref.finalize(self, self._database.close)
        self._stream, self._round = "", 0
        self._waiting: list[str] = []

    def add(self, stream: str, round_number: int, bet: str) -> None:
        if round_number != self._round or stream != self._stream:
            self._write()
            self._stream, self._round = stream, round_number
        self._waiting.append(bet)

    def _write(self) -> None:
        if self._waiting:
            run = self._database.execute(
                "INSERT INTO runs VALUES (?, ?)", (self._stream, self._round)
            ).lastrowid
            listed = canonical.encode(self._waiting).decode()
            self._database.execute("INSERT INTO bets SELECT value, ? FROM json_each(?)", (run, listed))
            self._waiting.clear()

    def repeated(self) -> Iterator[tuple[str, tuple[str, int], tuple[str, int]]]:
        """Each such id, with the stream and round of its first and last use."""
        self._write()
        for bet, *runs in self._database.execute(_REPEATED, (MAX_FINDINGS,)).fetchall():
            first, last = (
                self._database.execute("SELECT * FROM runs WHERE rowid = ?", (run,)).fetchone()
                for run in runs
            )
            yield bet, first, last
