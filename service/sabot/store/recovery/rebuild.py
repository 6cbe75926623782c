"""Writes an operator's derived keys again from its streams alone."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse

from redis import ResponseError
from redis.exceptions import LockError

from sabot.errors import Unusable
from sabot.house.events import TableRegistered
from sabot.house.free_play import is_free_play
from sabot.log.lines import Record
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_of, table_stream
from sabot.store.archive.segments import Segments, archive_of
from sabot.store.connection import Store
from sabot.store.derived.anchors import ANCHOR
from sabot.store.derived.move_indexes import index_files, move_indexes
from sabot.store.formats import FENCE
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.freeze import UNLOGGED_FIELDS, frozen_for
from sabot.store.log.streams import Stream
from sabot.store.notices import notify
from sabot.store.recovery.derivation import Derivation
from sabot.store.registry import register_operator

_WRITES_AT_ONCE = 2000
_LOCK_SECONDS = 30
# By kind of hash, its fields that are in no log.
_KEPT_FIELDS = {"house": UNLOGGED_FIELDS, "table": (b"incarnation",)}


def operators_with_a_log(store: Store) -> list[str]:
    pattern, nodes = Keys("*").stream(HOUSE), store.topology.primaries()
    keys = (key for node in nodes for key in node.redis.scan_iter(pattern, count=10_000, _type="stream"))
    return sorted(filterfalse(is_free_play, {Keys.operator_of(key.decode()) for key in keys}))


class Rebuild:
    def __init__(self, store: Store, operator: str, bet_key_ms: int, pay_adjusted: bool = False) -> None:
        self.keys = Keys(operator)
        self.events = 0
        # The server's own time, by which keys expire, and which the log may be ahead of.
        now = store.node(operator).now_ms()
        self.derivation = Derivation(operator, self._write, bet_key_ms, now, pay_adjusted)
        self._store = store
        self._commands: list[tuple[object, ...]] = []
        self._lock_token: bytes | None = None

    def _write(self, *command: object) -> None:
        self._commands.append(command)
        if len(self._commands) >= _WRITES_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        """Write only while the lock is still ours. A stalled rebuild would otherwise undo the play after it."""
        with self._store.of(self.keys.operator).pipeline() as writing:
            if self._lock_token:
                writing.watch(self.keys.rebuilding)
                if writing.get(self.keys.rebuilding) != self._lock_token:
                    raise Unusable(
                        f"the rebuild of {self.keys.operator} stalled and lost its lock; run it again"
                    )
                writing.multi()
                writing.expire(self.keys.rebuilding, _LOCK_SECONDS)
            for command in self._commands:
                writing.execute_command(*command)
            self._commands = []
            writing.execute()

    @contextmanager
    def rebuilding(self) -> Iterator[None]:
        """Refuse all appends during the block. If it is interrupted, they stay refused until a rebuild finishes."""
        redis, token = self._store.of(self.keys.operator), secrets.token_hex(8)
        lock = redis.lock(self.keys.rebuilding, _LOCK_SECONDS, sleep=0.2, blocking_timeout=_LOCK_SECONDS + 1)
        if not lock.acquire(token=token):
            raise Unusable(f"operator {self.keys.operator} is being rebuilt by another process")
        self._lock_token = token.encode()
        try:
            if redis.type(self.keys.house) not in (b"hash", b"none"):
                self._write("DEL", self.keys.house)
            self._write("HSETNX", self.keys.house, Stop.FROZEN, FENCE)
            self._write("HSET", self.keys.house, Stop.REBUILDING, "its state is being rebuilt from the log")
            self._flush()
            yield
            # The new generation refuses every append that was decided before or during the rebuild.
            self._write("HSET", self.keys.house, "generation", token)
            self._write("HDEL", self.keys.house, Stop.REBUILDING)
            self._flush()
            notify(self._store, self.keys.house)
        finally:
            with suppress(LockError):
                lock.release()

    def streams(self) -> list[str]:
        """List the streams, and check every line first, so that nothing is deleted if the log cannot be replayed."""
        tables = [each.event.table for each in self._read(HOUSE) if isinstance(each.event, TableRegistered)]
        for name in (CASHIER, *map(table_stream, tables)):
            if not sum(1 for _ in self._read(name)) and name != CASHIER:
                raise Unusable(
                    f"the stream {self.keys.operator}/{name} is missing, and only a backup can bring it back"
                )
        anchors = [ANCHORS] if sum(1 for _ in self._read(ANCHORS)) else []
        return [HOUSE, CASHIER, *map(table_stream, tables), *anchors]

    def run(self, streams: list[str]) -> None:
        outdated = self._index_files()
        self._delete_derived()
        for name in streams:
            self._replay(name)
            self._write("ZADD", self.keys.marks, "0", name)
            # No count that a job read before the rebuild can equal this one.
            self._write("HSET", self.keys.mark_counts, name, str(time.time_ns()))
            # The next anchor leaves out the streams that have not grown.
            if ANCHORS in streams and name != ANCHORS:
                size = Stream(self._store, self.keys.operator, name).size()
                self._write("HSET", self.keys.unanchored, name, str(size))
                self._write("ZADD", self.keys.anchors_due, "0", ANCHOR)
        self.derivation.finish()
        # No event may fall in a period whose manifest has been signed.
        sealed = int(self._store.of(self.keys.operator).hget(self.keys.house, "sealed") or 0)
        self._write("HSET", self.keys.clock, "at", str(max(self.derivation.latest_at, sealed)))
        self._flush()
        register_operator(self._store, self.keys.operator)
        self._store.confirm(self.keys.operator)
        for file in outdated:
            archive_of(self._store).delete(file)

    def _index_files(self) -> list[str]:
        """List the index files to delete after the rebuild.

        A frozen operator's files are not deleted: this store may be a copy, and the original may still read them.
        """
        with suppress(ResponseError):
            if not frozen_for(self._store, self.keys.operator):
                return index_files(self._store, self.keys.operator)
        return []

    def _replay(self, name: str) -> None:
        """Replay one stream. Indexes of archived events move to the archive during the replay, to save memory."""
        segments, table_id = Segments(self._store, self.keys.operator, name), table_of(name)
        segment = segments.holding(1)
        for record in self._read(name):
            self.derivation.apply(name, record)
            self.events += 1
            if table_id and segment and record.seq == segment.last:
                self._flush()
                move_indexes(self._store, self.keys.operator, table_id, record.seq, rebuilding=True)
                segment = segments.holding(record.seq + 1)

    def _delete_derived(self) -> None:
        redis = self._store.of(self.keys.operator)
        for key in map(bytes.decode, redis.scan_iter(self.keys.everything, count=10_000)):
            kind = Keys.kind_of(key)
            if kind in _KEPT_FIELDS and redis.type(key) == b"hash":
                for field in set(redis.hkeys(key)) - set(_KEPT_FIELDS[kind]):
                    self._write("HDEL", key, field.decode())
            elif key == self.keys.debit_attempts and redis.type(key) == b"hash":
                continue
            # Keep an idempotency key that has an expiry: either no event records it, or the replay overwrites it.
            elif kind in self.keys.DERIVED or (kind == "retry" and redis.ttl(key) == -1):
                self._write("UNLINK", key)
        self._flush()

    def _read(self, name: str) -> Iterator[Record]:
        stream = Stream(self._store, self.keys.operator, name)
        for seq, record in enumerate(stream.records(0, stream.size()), 1):
            if record.seq != seq:
                raise Unusable(
                    f"{self.keys.operator}/{name} lacks event {seq}, and only a backup can bring it back"
                )
            if seq % 10_000 == 0:
                self._flush()
            yield record
