"""An audit's scratch space, which spills to a temporary file."""

import sqlite3
from collections.abc import Iterator

from sabot.audit.scratch import EntryRange

_ADD_RUN = f"INSERT INTO runs VALUES ({', '.join('?' * len(EntryRange._fields))})"


class DiskScratch:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (value TEXT PRIMARY KEY, owner TEXT) WITHOUT ROWID")
        self._database.execute(f"CREATE TABLE runs ({', '.join(EntryRange._fields)})")

    def claim(self, value: str, owner: str) -> str:
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (value, owner)).rowcount:
            return owner
        return str(self._database.execute("SELECT owner FROM seen WHERE value = ?", (value,)).fetchone()[0])

    def add_range(self, run: EntryRange) -> None:
        self._database.execute(_ADD_RUN, run)

    def ranges(self) -> Iterator[EntryRange]:
        return map(
            EntryRange._make, self._database.execute("SELECT * FROM runs ORDER BY account, first_entry, at")
        )

    def close(self) -> None:
        self._database.close()
