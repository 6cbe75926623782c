"""How the latest backups went, for the alerts."""

from math import inf
from typing import NamedTuple

from sabot.store.connection import Store
from sabot.store.keyspace import LAST_BACKUP, SYSTEM


class BackupState(NamedTuple):
    # Since the last backup that had every operator. Infinite if there has been none.
    age_seconds: float
    has_failed: bool


def note_backup(store: Store, is_complete: bool) -> None:
    node = store.topology.holder(SYSTEM)
    node.redis.hset(LAST_BACKUP, mapping={"failed": 0, "at": node.now_ms()} if is_complete else {"failed": 1})


def backup_state(store: Store) -> BackupState:
    node = store.topology.holder(SYSTEM)
    at, failed = node.redis.hmget(LAST_BACKUP, "at", "failed")
    # A time in the future is from a clock that was wrong, and must not put off the alert.
    return BackupState(abs(node.now_ms() - int(at)) / 1000 if at else inf, failed == b"1")
