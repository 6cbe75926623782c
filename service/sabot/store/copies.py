"""Spreads copies of the deployment's own keys over a Cluster, so that no process depends on one shard to start.

The original decides. A copy is read only while the original cannot be, and every start brings the copies up to date.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from sabot.store.connection import Store, StoreError
from sabot.store.keyspace import copy_of
from sabot.store.node import Node

T = TypeVar("T")

_COPIES = 16
# One hash tag in each sixteenth of the slots. No operator's id starts with #.
_TAGS = [
    next(
        tag
        for n in count()
        if key_slot((tag := f"#{n}").encode()) * _COPIES // REDIS_CLUSTER_HASH_SLOTS == part
    )
    for part in range(_COPIES)
]


def _copies(store: Store, key: str) -> dict[Node, list[str]]:
    found: dict[Node, list[str]] = {}
    for tag in _TAGS if store.topology.is_cluster else ():
        with suppress(StoreError):
            found.setdefault(store.topology.holder(tag), []).append(copy_of(key, tag))
    return found


def write_copies(store: Store, key: str, write: Callable[[Any, str], object]) -> None:
    """Call `write` with a client and the key of each copy that can be reached."""
    for node, keys in _copies(store, key).items():
        with suppress(StoreError):
            for each in keys:
                write(node.redis, each)


def copy_string(store: Store, key: str) -> None:
    """The copy of a missing key is an empty string."""
    with suppress(StoreError):
        value = store.topology.holder(key).redis.get(key) or ""
        write_copies(store, key, lambda redis, copy: redis.set(copy, value))


def read_string(store: Store, key: str) -> bytes | None:
    return read_anywhere(store, key, lambda redis, name: redis.get(name)) or None


def read_anywhere(store: Store, key: str, read: Callable[[Any, str], T]) -> T:
    """Call `read` with a client and the key. If that fails, use a copy. `read` returns None for a missing key."""
    try:
        return read(store.topology.holder(key).redis, key)
    except StoreError:
        for node, keys in _copies(store, key).items():
            with suppress(StoreError):
                if (found := read(node.redis, keys[0])) is not None:
                    return found
        raise
