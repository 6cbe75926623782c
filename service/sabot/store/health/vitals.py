"""Reads the state of servers and operators for monitoring. It only reads, so it works on a frozen operator."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from sabot.errors import RebuildNeeded
from sabot.lab.drift import Returns
from sabot.log.streams import table_of
from sabot.store.connection import Store
from sabot.store.derived.outbox import Attempts
from sabot.store.derived.settlement import Progress, decode_progress, decode_returns
from sabot.store.formats import freeze_reason
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.streams import Stream, awake_streams, read_each, seq_of
from sabot.store.node import Node
from sabot.table.events import BetCancelled, BetPlaced
from sabot.table.state import Table

_decode_table = msgspec.json.Decoder(Table).decode
_decode_attempts = msgspec.json.Decoder(Attempts).decode


class ServerVitals(NamedTuple):
    used_bytes: int
    # 0 is no limit.
    max_bytes: int
    replicas: int
    # How far the server's clock is ahead of this host's, as far as a slow answer cannot explain it.
    clock_skew_seconds: float


def server_vitals(node: Node) -> ServerVitals:
    memory, replication = node.redis.pipeline(transaction=False).info("memory").info("replication").execute()
    asked, told = time.time(), node.now_ms() / 1000
    return ServerVitals(
        # The memory that counts towards `maxmemory`.
        memory["used_memory"] - memory.get("mem_not_counted_for_evict", 0),
        memory["maxmemory"],
        sum(isinstance(each, dict) and each.get("state") == "online" for each in replication.values()),
        min(told - asked, 0) + max(told - time.time(), 0),
    )


class TablePosition(NamedTuple):
    table: Table
    progress: Progress
    returns: Returns


class Positions(NamedTuple):
    """An operator at one instant."""

    # The server's time, and how far the operator's is ahead of it.
    now: int
    ahead_ms: int
    # The incarnation and the epoch. While both are unchanged, events that were read earlier are still valid.
    history: tuple[str, int]
    frozen: str | None
    is_rebuilding: bool
    is_sandbox: bool
    # By stream: how many events it has, and how many its checkpoint covers.
    sizes: dict[str, int]
    signed: dict[str, int]
    tables: dict[str, TablePosition]

    def age(self, at: int | None) -> float:
        """In seconds."""
        return 0.0 if at is None else max(self.now - at, 0) / 1000

    def drifts(self) -> Iterator[tuple[Table, str, float]]:
        """How far each open table's return in each currency is from the expected one, in standard deviations.

        It means nothing in a sandbox, where the operator chooses the outcomes.
        """
        for table, _, returns in () if self.is_sandbox else self.tables.values():
            for currency, each in returns.drifts.items():
                if table.status != "closed" and each.deviations is not None:
                    yield table, currency, each.deviations


def read_positions(store: Store, operator: str, also_resting: int = 0) -> Positions:
    """Read an operator's positions. During a rebuild, leave out streams and tables: the indexes are incomplete."""
    keys, names = Keys(operator), awake_streams(store, operator, also_resting)
    reading = store.of(operator).pipeline().time().hget(keys.clock, "at")
    reading.hmget(keys.house, "epoch", Stop.FROZEN, Stop.REBUILDING, "sandbox")
    for name in names:
        reading.xrevrange(keys.stream(name), count=1).hget(keys.tree(name), "size")
        if table_id := table_of(name):
            reading.hmget(keys.table(table_id), "state", "settled").get(keys.returns(table_id))
    (seconds, microseconds), clock, (epoch, frozen, rebuilding, sandbox), *rest = reading.execute()
    history, replies = (store.node(operator).incarnation, int(epoch or 0)), iter(rest)
    now, reason = seconds * 1000 + microseconds // 1000, freeze_reason(frozen)
    ahead_ms = max(int(clock or 0) - now, 0)
    found = Positions(now, ahead_ms, history, reason, bool(rebuilding), bool(sandbox), {}, {}, {})
    for name in () if rebuilding else names:
        found.sizes[name] = seq_of(next(replies))
        found.signed[name] = int(next(replies) or 0)
        if table_of(name):
            (state, settled), returns = next(replies), next(replies)
            if not state:
                raise RebuildNeeded(operator, f"the state of {name}")
            found.tables[name] = TablePosition(
                _decode_table(state), decode_progress(settled), decode_returns(returns)
            )
    return found


def oldest_beyond(
    store: Store, operator: str, sizes: Mapping[str, int], covered: Mapping[str, int]
) -> int | None:
    """Return the `at` of the oldest event after the first `covered[stream]` events of any stream."""
    places = [(name, covered.get(name, 0) + 1) for name, size in sizes.items() if size > covered.get(name, 0)]
    return min((record.at for record in read_each(store, operator, places)), default=None)


def stake_changes(stream: Stream, after: int, through: int) -> Iterator[tuple[int, str, int]]:
    """The round, currency and amount of each stake that was placed, or taken back."""
    for record in stream.search([BetPlaced, BetCancelled], after, through):
        if isinstance(event := record.event, BetPlaced):
            yield event.round, event.currency, event.stake
        elif isinstance(event, BetCancelled):
            yield event.round, event.currency, -event.refund


def count_troubled_transfers(store: Store, operator: str) -> tuple[int, int]:
    """Count the wins and rollbacks that are stuck, and those that have failed and will be retried."""
    keys, client = Keys(operator), store.of(operator)
    attempts = dict(client.hscan_iter(keys.debit_attempts, count=1000))
    bets, is_stuck = list(attempts), Counter[bool]()
    for start in range(0, len(bets), 1000):
        some = bets[start : start + 1000]
        for bet, state in zip(some, client.hmget(keys.debit_states, some), strict=True):
            tried = _decode_attempts(attempts[bet])
            if state not in (None, b"requested", b"placed") and (tried.stuck or tried.count):
                is_stuck[tried.stuck] += 1
    return is_stuck[True], is_stuck[False]
