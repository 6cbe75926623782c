"""Finds a bet's id that a table has used in more than one round."""

import sqlite3
import weakref
from collections.abc import Iterable

from sabot import canonical
from sabot.audit.report import MAX_FINDINGS, Examiner, Fault

_REPEATED = "SELECT id, min(round), max(round) FROM bets GROUP BY id HAVING count(*) > 1 LIMIT ?"


class BetIds:
    """The ids spill to a temporary file and are sorted once, which is far cheaper than looking each one up."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE bets (id TEXT, round INTEGER)")
        weakref.finalize(self, self._database.close)

    def add(self, round_number: int, ids: Iterable[str]) -> None:
        listed = canonical.encode(list(ids)).decode()
        self._database.execute("INSERT INTO bets SELECT value, ? FROM json_each(?)", (round_number, listed))

    def require_unique(self, examiner: Examiner) -> None:
        for bet, first, last in self._database.execute(_REPEATED, (MAX_FINDINGS,)).fetchall():
            examiner.round = last
            examiner.find(Fault.BET_REPEATED, f"bet {bet} has the id of a bet of round {first}")
        examiner.round = None
