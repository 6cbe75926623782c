"""What workers keep saying while they run: that one is alive, and that one's program differs."""

import msgspec

from sabot.store.connection import Store
from sabot.store.keyspace import HEARTBEAT, PROGRAM_DIFFERS, SYSTEM
from sabot.store.unlogged.incidents import Incident


class Beat(msgspec.Struct):
    at: int
    # Each primary's incarnation, by its address.
    incarnations: dict[str, str]


def swap_beat(store: Store, incarnations: dict[str, str]) -> tuple[Beat | None, int]:
    """Store a new beat. Returns the beat before it, and the time now."""
    node = store.topology.holder(SYSTEM)
    beat = msgspec.json.encode(Beat(node.now_ms(), incarnations))
    before = node.redis.set(HEARTBEAT, beat, get=True)
    # Read the time again, so that another worker's beat in between does not seem to be from the future.
    return before and msgspec.json.decode(before, type=Beat), node.now_ms()


def hold_mismatch(store: Store, mismatch: Incident, seconds: int) -> None:
    store.topology.holder(SYSTEM).redis.set(PROGRAM_DIFFERS, msgspec.json.encode(mismatch), ex=seconds)


def read_mismatch(store: Store) -> Incident | None:
    stored = store.topology.holder(SYSTEM).redis.get(PROGRAM_DIFFERS)
    return msgspec.json.decode(stored, type=Incident) if stored else None
