"""The list of the deployment's operators, and apart from it the list of those that hold free play."""

from contextlib import suppress

from sabot.store.connection import Store, StoreError
from sabot.store.copies import read_anywhere, write_copies
from sabot.store.keyspace import FREE_OPERATORS, OPERATORS, Keys


def list_operators(store: Store) -> list[str]:
    found = read_anywhere(store, OPERATORS, lambda redis, key: redis.smembers(key) or None)
    return sorted(map(bytes.decode, found or ()))


def register_operator(store: Store, operator: str) -> None:
    store.of(OPERATORS).sadd(OPERATORS, operator)
    store.confirm(OPERATORS)
    copy_operators(store)


def copy_operators(store: Store) -> None:
    if store.topology.is_cluster and (operators := list_operators(store)):
        write_copies(store, OPERATORS, lambda redis, key: redis.sadd(key, *operators))


def list_with_free_play(store: Store) -> list[str]:
    """Every operator that can have work for a worker. Backups, the archive, witnesses and metrics know no free play."""
    free = []
    # On a Cluster, play for money goes on while this list's shard is down.
    with suppress(StoreError):
        free = store.topology.holder(FREE_OPERATORS).redis.zrange(FREE_OPERATORS, 0, -1)
    return [*list_operators(store), *map(bytes.decode, free)]


def register_free_play(store: Store, operator: str, ends_at: int) -> None:
    store.of(FREE_OPERATORS).zadd(FREE_OPERATORS, {operator: ends_at})


def delete_ended_free_play(store: Store) -> None:
    listing = store.of(FREE_OPERATORS)
    for operator in map(bytes.decode, listing.zrangebyscore(FREE_OPERATORS, 0, store.now_ms(FREE_OPERATORS))):
        redis, cursor = store.of(operator), None
        while cursor != 0:
            cursor, keys = redis.scan(cursor or 0, Keys(operator).everything, 10_000)
            if keys:
                redis.unlink(*keys)
        listing.zrem(FREE_OPERATORS, operator)
