"""Finds the requests that wait for a second admin, and the decisions on the others."""

from sabot.log.lines import Record
from sabot.log.streams import HOUSE
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
from sabot.store.log.streams import Stream, read_each


def waiting_seqs(store: Store, operator: str) -> list[int]:
    found = dict(store.of(operator).hscan_iter(Keys(operator).approvals, "waiting:*", count=1000))
    return sorted(map(int, found.values()))


def read_waiting(store: Store, operator: str) -> list[Record]:
    """Oldest first."""
    return read_each(store, operator, [(HOUSE, seq) for seq in waiting_seqs(store, operator)])


def read_approval(store: Store, operator: str, approval: str) -> Record | None:
    """The request if it still waits, and otherwise the decision."""
    seqs = store.of(operator).hmget(Keys(operator).approvals, f"waiting:{approval}", f"decided:{approval}")
    seq = next(filter(None, seqs), None)
    return Stream(store, operator, HOUSE).record(int(seq)) if seq else None


def guard_waiting(append: Append, approval: str, seq: int, otherwise: Exception) -> None:
    append.expect(append.keys.approvals, f"waiting:{approval}", str(seq), otherwise)
