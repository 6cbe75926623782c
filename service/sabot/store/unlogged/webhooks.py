"""The progress of each webhook in each stream. A delivery's name is the webhook id, a space and the stream."""

from collections.abc import Iterable
from typing import Any

import msgspec

from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.notices import notify


class Failure(msgspec.Struct):
    webhook: str
    stream: str
    seq: int
    attempts: int
    last_error: str
    next_attempt_at: int


class Deliveries:
    def __init__(self, store: Store, operator: str) -> None:
        self._store, self._keys = store, Keys(operator)

    @property
    def _redis(self) -> Any:
        return self._store.of(self._keys.operator)

    def mark(self, names: Iterable[str], at_once: bool = False) -> None:
        """Schedule deliveries. One that is leased or waiting for a retry keeps its time, unless `at_once` is set."""
        if scores := dict.fromkeys(names, 0):
            self._redis.zadd(self._keys.deliveries_due, scores, nx=not at_once)
            notify(self._store, self._keys.deliveries_due)

    def position(self, name: str) -> int:
        return int(self._redis.zscore(self._keys.delivered, name) or 0)

    def positions(self) -> dict[str, int]:
        return {name.decode(): int(seq) for name, seq in self._redis.zscan_iter(self._keys.delivered)}

    def advance(self, name: str, seq: int) -> None:
        self._clearing_failure(name).zadd(self._keys.delivered, {name: seq}, gt=True).execute()

    def release(self, name: str) -> None:
        self._clearing_failure(name).zrem(self._keys.deliveries_due, name).execute()

    def _clearing_failure(self, name: str) -> Any:
        return self._redis.pipeline().hdel(self._keys.delivery_failures, name)

    def fail(self, name: str, failure: Failure) -> None:
        failing = self._redis.pipeline().zadd(self._keys.deliveries_due, {name: failure.next_attempt_at})
        failing.hset(self._keys.delivery_failures, name, msgspec.json.encode(failure)).execute()
        # The retry may come before the end of the lease, which is the time that workers know.
        notify(self._store, self._keys.deliveries_due)

    def failures(self) -> dict[str, Failure]:
        stored = self._redis.hgetall(self._keys.delivery_failures)
        return {name.decode(): msgspec.json.decode(stored[name], type=Failure) for name in sorted(stored)}
