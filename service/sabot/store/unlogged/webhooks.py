"""The progress of each webhook in each stream. A delivery's name is the webhook id, a space and the stream."""

from collections.abc import Iterable
from typing import Any

import msgspec

from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.notices import notify

# Longer than a turn and its last call can take. When a lease ends, the process that had it is assumed to be dead.
LEASE_MS = 20_000


class Failure(msgspec.Struct):
    webhook: str
    stream: str
    seq: int
    attempts: int
    last_error: str
    next_attempt_at: int
    gone: bool = False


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

    def renew_lease(self, name: str) -> None:
        self._redis.zadd(
            self._keys.deliveries_due, {name: self._store.now_ms(self._keys.operator) + LEASE_MS}
        )

    def pause(self, webhook: str, until: int) -> None:
        self._redis.zadd(self._keys.delivery_pauses, {webhook: until}, gt=True)

    def postpone_if_paused(self, name: str) -> bool:
        """If the delivery's webhook is paused, make the delivery due when the pause ends."""
        webhook = name.partition(" ")[0]
        until = self._redis.zscore(self._keys.delivery_pauses, webhook)
        if not until or until <= self._store.now_ms(self._keys.operator):
            return False
        self._redis.zadd(self._keys.deliveries_due, {name: until})
        notify(self._store, self._keys.deliveries_due)
        # If the pause was ended meanwhile, `resume` has missed this delivery.
        if not self._redis.zscore(self._keys.delivery_pauses, webhook):
            self.mark([name], at_once=True)
        return True

    def resume(self, webhook: str) -> None:
        """End a webhook's pause, and make its waiting deliveries due now. One that may be leased keeps its time."""
        self._redis.zrem(self._keys.delivery_pauses, webhook)
        leases_end = self._store.now_ms(self._keys.operator) + LEASE_MS
        later = map(
            bytes.decode, self._redis.zrangebyscore(self._keys.deliveries_due, f"({leases_end}", "+inf")
        )
        self.mark(
            (name for name in (*later, *self.failures()) if name.startswith(f"{webhook} ")), at_once=True
        )

    def failures(self) -> dict[str, Failure]:
        stored = self._redis.hgetall(self._keys.delivery_failures)
        return {name.decode(): msgspec.json.decode(stored[name], type=Failure) for name in sorted(stored)}
