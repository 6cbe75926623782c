"""Reads a bet's adjustments, and those that are owed at a remote wallet."""

from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.transactions import Transactions
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
from sabot.store.log.streams import read_each


def guard_adjustments(store: Store, append: Append, bet: str) -> list[Record]:
    """Return a bet's adjustments, and make the append conflict if the operator makes another meanwhile."""
    operator, key = append.keys.operator, append.keys.last_adjustment
    append.expect(key, "seq", (store.of(operator).hget(key, "seq") or b"").decode())
    return Transactions(store, operator).read(f"bet {bet}", (0, MAX_INTEGER), None, -1, False)


def owed_seqs(store: Store, operator: str) -> list[int]:
    return sorted(map(int, store.of(operator).hkeys(Keys(operator).owed_adjustments)))


def read_owed(store: Store, operator: str, after: int, limit: int) -> list[Record]:
    seqs = [seq for seq in owed_seqs(store, operator) if seq > after]
    return read_each(store, operator, [(CASHIER, seq) for seq in seqs[:limit]])
