"""An audit's scratch space, which spills to a temporary file."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from sabot.audit.scratch import AnchoredHead, EntryRange, Half, Past, Usage

_BATCH_ROWS = 1000
_ODD_HALVES = """
    SELECT * FROM halves WHERE (operator, what) IN (
        SELECT operator, what FROM halves GROUP BY what, operator
        HAVING count(*) != 2 OR min(terms) != max(terms) OR min(call) != max(call)
            OR min(stream) != min(other) OR max(stream) != max(other)
    ) ORDER BY operator, what, stream, seq
"""
_HEADS = """
    SELECT operator, stream, size, root, epoch, seq, at, (
        SELECT at FROM quorums WHERE operator = heads.operator AND size >= heads.seq ORDER BY size LIMIT 1
    ) FROM heads WHERE operator = ? AND stream = ? AND size > ? ORDER BY size, seq
"""


class _Rows:
    """A table that is written in batches."""

    def __init__(self, database: sqlite3.Connection, name: str, columns: tuple[str, ...]) -> None:
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(columns)})")
        self._database = database
        self._insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})"
        self._waiting: list[tuple[object, ...]] = []

    def add(self, row: tuple[object, ...]) -> None:
        self._waiting.append(row)
        if len(self._waiting) >= _BATCH_ROWS:
            self._write()

    def select(self, query: str, *values: object) -> sqlite3.Cursor:
        self._write()
        return self._database.execute(query, values)

    def _write(self) -> None:
        self._database.executemany(self._insert, self._waiting)
        self._waiting.clear()


class DiskScratch:
    def __init__(self, path: Path | str = "") -> None:
        self._database = database = sqlite3.connect(path)
        database.execute("CREATE TABLE IF NOT EXISTS seen (value TEXT PRIMARY KEY, owner TEXT) WITHOUT ROWID")
        self._runs = _Rows(database, "temp.runs", EntryRange._fields)
        self._halves = _Rows(database, "temp.halves", Half._fields)
        self._usages = _Rows(database, "temp.usages", Usage._fields)
        self._heads = _Rows(database, "heads", AnchoredHead._fields)
        database.execute("CREATE INDEX IF NOT EXISTS heads_by_size ON heads (operator, stream, size, seq)")
        database.execute(
            "CREATE TABLE IF NOT EXISTS quorums (operator, size, at, PRIMARY KEY (operator, size)) WITHOUT ROWID"
        )

    @property
    def past(self) -> Past | None:
        return None

    def claim(self, value: str, owner: str) -> str:
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (value, owner)).rowcount:
            return owner
        return str(self._database.execute("SELECT owner FROM seen WHERE value = ?", (value,)).fetchone()[0])

    def add_range(self, run: EntryRange) -> None:
        self._runs.add(run)

    def ranges(self) -> Iterator[EntryRange]:
        return map(
            EntryRange._make, self._runs.select("SELECT * FROM runs ORDER BY account, first_entry, at")
        )

    def add_half(self, half: Half) -> None:
        self._halves.add(half)

    def odd_halves(self) -> Iterator[Half]:
        return map(Half._make, self._halves.select(_ODD_HALVES))

    def add_usage(self, usage: Usage) -> None:
        self._usages.add(usage)

    def usages(self) -> Iterator[Usage]:
        return map(Usage._make, self._usages.select("SELECT * FROM usages ORDER BY account, entry"))

    def add_head(self, head: AnchoredHead) -> None:
        self._heads.add(head)

    def add_quorum(self, operator: str, size: int, at: int) -> None:
        self._database.execute("INSERT OR IGNORE INTO quorums VALUES (?, ?, ?)", (operator, size, at))

    def quorum_at(self, operator: str, seq: int) -> int | None:
        query = "SELECT at FROM quorums WHERE operator = ? AND size >= ? ORDER BY size LIMIT 1"
        return next((int(at) for (at,) in self._database.execute(query, (operator, seq))), None)

    def heads(self, operator: str, stream: str, after: int) -> Iterator[AnchoredHead]:
        return map(AnchoredHead._make, self._heads.select(_HEADS, operator, stream, after))

    def close(self) -> None:
        self._database.close()
