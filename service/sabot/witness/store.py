"""All that a witness remembers, in one SQLite file that several processes may share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from sabot.errors import Unusable
from sabot.log.monitoring import origin_hash
from sabot.witness.log_keys import Log, LogKey, parse_log_key

MAX_KEYS = 32
# For each log and kind, the first and the latest this many stay. So a flood cannot push out what came before it.
KEPT_EVIDENCE = 50

_VERSION = 1
_BUSY_SECONDS = 5
_TABLES = (
    "keys (origin TEXT, key TEXT, PRIMARY KEY (origin, key))",
    "latest (origin_hash TEXT PRIMARY KEY, origin TEXT, note TEXT)",
    """evidence (id INTEGER PRIMARY KEY, origin TEXT, kind TEXT, at INTEGER, size TEXT, root TEXT,
        proof TEXT, checkpoint TEXT, cosigned TEXT, UNIQUE (origin, kind, size, root))""",
)


class Kind(StrEnum):
    # The size that was last cosigned, with another root: the log has signed two histories.
    FORK = auto()
    # A larger size whose proof fails. A proof is not signed, so whoever has the checkpoint could have sent it.
    BAD_PROOF = auto()
    # A smaller size: the log has lost entries, or an old request came late.
    SMALLER = auto()


class Evidence(Struct, frozen=True):
    origin: str
    kind: Kind
    at: int
    size: int
    root: str
    proof: str
    checkpoint: str
    # What the witness had last cosigned at that time.
    cosigned: str | None


class WitnessStore:
    """For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._db.execute(f"PRAGMA {setting}")

    def close(self) -> None:
        self._db.close()

    @property
    def is_blank(self) -> bool:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise Unusable("the witness's store was written by a later version of Sabot")
        return not version

    def create(self) -> None:
        with self.writing():
            for table in _TABLES:
                self._db.execute(f"CREATE TABLE {table}")
            self._db.execute(f"PRAGMA user_version = {_VERSION}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the only write lock, and commit to disk at the end."""
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def trust(self, logs: list[Log]) -> None:
        with self.writing():
            for origin, key in logs:
                self._db.execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", (origin, str(key)))
                if len(self.keys_of(origin)) > MAX_KEYS:
                    raise Unusable(f"a log has at most {MAX_KEYS} keys; remove an old one of {origin}")

    def distrust(self, logs: list[Log]) -> None:
        """What was cosigned stays, so a log that is added again cannot start anew."""
        with self.writing():
            for origin, key in logs:
                gone = self._db.execute("DELETE FROM keys WHERE origin = ? AND key = ?", (origin, str(key)))
                if not gone.rowcount:
                    raise Unusable(f"{key.label} is not a key of {origin} here, so nothing was removed")

    def origins(self) -> list[str]:
        rows = self._db.execute("SELECT origin FROM keys UNION SELECT origin FROM latest ORDER BY 1")
        return [origin for (origin,) in rows]

    def keys_of(self, origin: str) -> list[LogKey]:
        rows = self._db.execute("SELECT key FROM keys WHERE origin = ?", (origin,))
        return [parse_log_key(key) for (key,) in rows]

    def latest(self, hashed_origin: str) -> str | None:
        rows = self._db.execute("SELECT note FROM latest WHERE origin_hash = ?", (hashed_origin,)).fetchall()
        return rows[0][0] if rows else None

    def save(self, origin: str, note: str) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO latest VALUES (?, ?, ?)", (origin_hash(origin), origin, note)
        )

    def keep(self, evidence: Evidence) -> None:
        # A size is stored as text, because it may not fit SQLite's integers.
        origin, kind, at, size, *rest = astuple(evidence)
        self._db.execute(
            "INSERT OR IGNORE INTO evidence VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (origin, kind, at, str(size), *rest),
        )
        ids = self._db.execute(
            "SELECT id FROM evidence WHERE origin = ? AND kind = ? ORDER BY id", (origin, kind)
        ).fetchall()
        self._db.executemany("DELETE FROM evidence WHERE id = ?", ids[KEPT_EVIDENCE:-KEPT_EVIDENCE])

    def evidence(self) -> list[Evidence]:
        rows = self._db.execute("SELECT * FROM evidence ORDER BY id")
        return [
            Evidence(origin, Kind(kind), at, int(size), *rest) for _, origin, kind, at, size, *rest in rows
        ]
