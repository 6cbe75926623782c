"""A set that spills to a temporary file, for the few checks that must remember years of values."""

import sqlite3


class SpillingSet:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (value TEXT PRIMARY KEY, owner TEXT) WITHOUT ROWID")

    def claim(self, value: str, owner: str) -> str:
        """Who first claimed the value."""
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (value, owner)).rowcount:
            return owner
        return str(self._database.execute("SELECT owner FROM seen WHERE value = ?", (value,)).fetchone()[0])

    def close(self) -> None:
        self._database.close()
