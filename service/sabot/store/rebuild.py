"""Writes an operator's derived keys again from its streams alone."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

from redis import ResponseError

from sabot.errors import Unusable
from sabot.house.accounts import movement
from sabot.house.events import LogResumed, TableRegistered, Transfer
from sabot.house.retries import Retry
from sabot.house.wallet import WalletEvent
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, HOUSE, table_of, table_stream
from sabot.store import indexes
from sabot.store.admission import held_for
from sabot.store.append import Spliced
from sabot.store.bets import stamp_of
from sabot.store.connection import Store
from sabot.store.deployment import register_operator
from sabot.store.keyspace import Keys
from sabot.store.outbox import Outbox
from sabot.store.rebuild_table import rebuild_table
from sabot.store.resuming import hold_debits
from sabot.store.rounds import event_of
from sabot.store.segments import Segments, shelf_of
from sabot.store.shelving import shelve_rounds, shelved_files
from sabot.store.streams import Stream

_WRITES_AT_ONCE = 2000
_LOCK_SECONDS = 30


def operators_with_a_log(store: Store) -> list[str]:
    return sorted(
        {
            Keys.operator_of(key.decode())
            for node in store.topology.primaries()
            for key in node.redis.scan_iter(Keys("*").stream(HOUSE), count=10_000, _type="stream")
        }
    )


class Rebuild:
    def __init__(self, store: Store, operator: str, bet_key_ms: int) -> None:
        self.keys = Keys(operator)
        self.events = 0
        self._store = store
        self._bet_key_ms = bet_key_ms
        self._now = store.now_ms(operator)
        self._pipeline = store.of(operator).pipeline(transaction=False)
        self._record: Record | None = None
        self._latest_at = 0
        self._accounts: dict[tuple[str, str], tuple[int, int]] = {}
        self._pending: Counter[tuple[str, str]] = Counter()

    def write(self, command: str, key: str, *arguments: str | Spliced) -> None:
        self._pipeline.execute_command(command, key, *map(self._resolve, arguments))
        if len(self._pipeline) >= _WRITES_AT_ONCE:
            self._flush()

    def is_new(self, what: Hashable) -> bool:
        """Always, since a key that has expired is made again by the next write."""
        return True

    def _flush(self) -> None:
        self._pipeline.expire(self.keys.rebuilding, _LOCK_SECONDS).execute()

    def _resolve(self, argument: str | Spliced) -> str:
        if isinstance(argument, str) or self._record is None:
            return str(argument)
        record = self._record
        if argument.value == "stamp":
            value = stamp_of(record)
        elif argument.value == "line":
            value = record.line.decode()
        else:
            value = str((record.seq if argument.value == "seq" else record.at) + argument.offset)
        return argument.prefix + value + argument.suffix

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """If the rebuild is interrupted, the operator stays frozen until one has finished."""
        redis, deadline = self._store.of(self.keys.operator), time.monotonic() + _LOCK_SECONDS + 1
        while not redis.set(self.keys.rebuilding, "1", nx=True, ex=_LOCK_SECONDS):
            if time.monotonic() > deadline:
                raise Unusable(f"operator {self.keys.operator} is being rebuilt by another process")
            time.sleep(0.2)
        try:
            if redis.type(self.keys.house) not in (b"hash", b"none"):
                redis.delete(self.keys.house)
            redis.hset(self.keys.house, "frozen", "its state is being rebuilt from the log")
            yield
            redis.hdel(self.keys.house, "frozen")
        finally:
            redis.delete(self.keys.rebuilding)

    def streams(self) -> list[str]:
        """Reads every line first, so that nothing is deleted for a log that cannot be replayed."""
        tables = [each.event.table for each in self._read(HOUSE) if isinstance(each.event, TableRegistered)]
        for name in (CASHIER, *map(table_stream, tables)):
            if not sum(1 for _ in self._read(name)) and name != CASHIER:
                raise Unusable(
                    f"the stream {self.keys.operator}/{name} is missing, and only a backup can bring it back"
                )
        return [HOUSE, CASHIER, *map(table_stream, tables)]

    def run(self, streams: list[str]) -> None:
        outdated, incarnations = self._shelved_files(), self._delete_derived()
        for record in self._replay(HOUSE):
            indexes.index_house_event(self, record.event)
        for record in self._replay(CASHIER):
            if isinstance(record.event, WalletEvent):
                indexes.index_wallet_event(self, record.event)
            elif isinstance(record.event, LogResumed):
                self._flush()
                unfinished = Outbox(self._store, self.keys.operator).unfinished()
                hold_debits(self, [each.debit.bet for each in unfinished])
            else:
                self.remember(event_of(record, Transfer).request, record.seq)
        for name in streams[2:]:
            rebuild_table(self, self._shelving(name))
        for key, incarnation in incarnations.items():
            self.write("HSET", key, "incarnation", incarnation)
        for (player_id, currency), (entry, balance) in self._accounts.items():
            for field, value in (
                ("entry", entry),
                ("balance", balance),
                ("pending", self._pending[player_id, currency]),
            ):
                self.write("HSET", self.keys.accounts(player_id), f"{currency}:{field}", str(value))
        for name in streams:
            self.write("ZADD", self.keys.marks, "0", name)
            self.write("HSET", self.keys.mark_counts, name, str(self._now))
        self.write("HSET", self.keys.clock, "at", str(self._latest_at))
        self._flush()
        register_operator(self._store, self.keys.operator)
        self._store.confirm(self.keys.operator)
        for file in outdated:
            shelf_of(self._store).delete(file)

    def _shelved_files(self) -> list[str]:
        """None for a held operator: it may be a copy, whose files the original still reads."""
        with suppress(ResponseError):
            if not held_for(self._store, self.keys.operator):
                return shelved_files(self._store, self.keys.operator)
        return []

    def _shelving(self, name: str) -> Iterator[Record]:
        """What is derived from archived events leaves Redis again as the replay goes, so that it always fits."""
        segments = Segments(self._store, self.keys.operator, name)
        segment = segments.holding(1)
        for record in self._replay(name):
            yield record
            if segment and record.seq == segment.last:
                self._flush()
                shelve_rounds(
                    self._store, self.keys.operator, table_of(name) or "", record.seq, rebuilding=True
                )
                segment = segments.holding(record.seq + 1)

    def _delete_derived(self) -> dict[str, str]:
        """Returns each table's incarnation, the one thing in its hash that is not in the log."""
        redis, incarnations = self._store.of(self.keys.operator), {}
        for key in map(bytes.decode, redis.scan_iter(self.keys.everything, count=10_000)):
            kind = key.partition("}:")[2].partition(":")[0]
            if (
                kind == "table"
                and redis.type(key) == b"hash"
                and (incarnation := redis.hget(key, "incarnation"))
            ):
                incarnations[key] = incarnation.decode()
            # A retry key that expires is in no event, or will be written again.
            if kind in self.keys.DERIVED or (kind == "retry" and redis.ttl(key) == -1):
                self.write("UNLINK", key)
        for field in redis.hkeys(self.keys.house):
            if field not in (b"frozen", b"held", b"admitted", b"admitted_at"):
                self.write("HDEL", self.keys.house, field.decode())
        self._flush()
        return incarnations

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

    def _replay(self, name: str) -> Iterator[Record]:
        for record in self._read(name):
            self._record, self._latest_at, self.events = (
                record,
                max(self._latest_at, record.at),
                self.events + 1,
            )
            if (moved := movement(record.event)) and record.ledger:
                account, point = (
                    (moved.player_id, moved.currency),
                    (record.ledger.entry, record.ledger.balance),
                )
                self._accounts[account] = max(self._accounts.get(account, point), point)
            yield record

    def hold(self, player_id: str, currency: str, amount: int) -> None:
        self._pending[player_id, currency] += amount

    def remember(self, request: str, seq: int, placed_at: int | None = None) -> None:
        """With `placed_at`, for a bet whose round is settled, so that its key expires."""
        retry, expires_at = Retry.from_logged(request), placed_at and placed_at + self._bet_key_ms
        if not expires_at or expires_at > self._now:
            used = f"{retry.request_hash}:{seq}"
            self.write(
                "SET",
                self.keys.retry(retry.key_hash),
                used,
                *(("PXAT", str(expires_at)) if expires_at else ()),
            )
