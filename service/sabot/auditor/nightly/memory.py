"""The nightly audit's SQLite file. Nothing in it changes until `save`, and then all of it does."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

import msgspec

from sabot.audit.scratch import EntryRange, SeenBet, Spending
from sabot.auditor.scratch import DiskScratch

# A limit is for a month at most.
_SPENDING_DAYS = 31
_TABLES = (
    "state (id INTEGER PRIMARY KEY, version TEXT, frozen BLOB)",
    f"balances ({', '.join(EntryRange._fields)}, PRIMARY KEY (account)) WITHOUT ROWID",
    f"bets ({', '.join(SeenBet._fields)}, PRIMARY KEY (bet)) WITHOUT ROWID",
    "spending (account PRIMARY KEY, spent)",
)
_RANGES = """
    SELECT * FROM runs UNION ALL SELECT * FROM balances WHERE account IN (SELECT account FROM runs)
    ORDER BY account, first_entry, at
"""
# One range from an account's first entry stands for all of its ranges.
_JOIN_RANGES = """
    INSERT OR REPLACE INTO balances SELECT account, 1, 0, last_entry, balance_after, last_at, stream, seq, round, 0, 0
    FROM runs ORDER BY account, first_entry, at
"""
_Spent = tuple[dict[int, int], dict[int, int], dict[int, int], dict[str, tuple[int, int]]]


class Memory(DiskScratch):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._database.execute("PRAGMA cache_size = -65536")
        for table in _TABLES:
            self._database.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    @property
    def past(self) -> "Memory":
        return self

    def ranges(self) -> Iterator[EntryRange]:
        return map(EntryRange._make, self._runs.select(_RANGES))

    def claim_bet(self, bet: SeenBet) -> SeenBet:
        is_new = self._database.execute("INSERT OR IGNORE INTO bets VALUES (?, ?, ?, ?, ?, ?)", bet).rowcount
        return bet if is_new else self.bet(bet.bet) or bet

    def bet(self, bet_id: str) -> SeenBet | None:
        return next(
            map(SeenBet._make, self._database.execute("SELECT * FROM bets WHERE bet = ?", (bet_id,))), None
        )

    def spending(self, account: str) -> Spending:
        row = self._database.execute("SELECT spent FROM spending WHERE account = ?", (account,)).fetchone()
        staked, paid, deposited, open_bets = msgspec.json.decode(
            row[0] if row else "[{},{},{},{}]", type=_Spent
        )
        return Spending(Counter(staked), Counter(paid), Counter(deposited), open_bets)

    def load(self, version: str) -> bytes | None:
        row = self._database.execute("SELECT frozen FROM state WHERE version = ?", (version,)).fetchone()
        return row[0] if row else None

    def save(self, version: str, frozen: bytes, operator: str, replayed: Mapping[str, int]) -> None:
        """Keep only what later periods need, and commit. `replayed` gives how far each stream has been read."""
        database = self._database
        self._runs.select(_JOIN_RANGES)
        for account, usages in groupby(self.usages(), key=lambda usage: usage.account):
            spent = self.spending(account)
            for usage in usages:
                spent.add(usage)
            since = max((*spent.staked, *spent.deposited), default=0) - _SPENDING_DAYS
            sums = (spent.staked, spent.paid, spent.deposited)
            recent = ({day: each[day] for day in each if day > since} for each in sums)
            encoded = msgspec.json.encode([*recent, spent.open_bets])
            database.execute("INSERT OR REPLACE INTO spending VALUES (?, ?)", (account, encoded))
        for rows, name in ((self._runs, "runs"), (self._halves, "halves"), (self._usages, "usages")):
            rows.select(f"DELETE FROM {name}")
        for head in replayed.items():
            self._heads.select(
                "DELETE FROM heads WHERE operator = ? AND stream = ? AND size <= ?", operator, *head
            )
        database.execute("DELETE FROM quorums WHERE size < (SELECT ifnull(min(seq), 1e18) FROM heads)")
        database.execute("INSERT OR REPLACE INTO state VALUES (1, ?, ?)", (version, frozen))
        database.commit()
