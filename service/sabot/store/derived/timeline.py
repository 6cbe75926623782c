"""The events of all an operator's tables in one order, by (`at`, table, `seq`). It needs no index.

An append never gives an `at` below the operator's clock. So the events before the clock, which is the horizon here,
are complete: none can be added among them. Those of the clock's own millisecond are not, because a second append in
that millisecond may go to a table that sorts earlier. To show them, the reader moves the clock on by one.
"""

import heapq
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sabot.house.events import TableRegistered
from sabot.log.lines import event_of
from sabot.log.streams import HOUSE, table_of, table_stream
from sabot.store.archive.blocks import BlockSegments, at_of
from sabot.store.connection import Store
from sabot.store.derived.rounds import Rounds
from sabot.store.keyspace import Keys
from sabot.store.log.streams import Stream, seq_of
from sabot.table.solo import GAME

# How many of a table's last events are read at once, in the hope that they reach back to the reader's position.
_TAIL = 32


class Position(NamedTuple):
    """An event's place in the order. With only `at`, it is the place before that millisecond's events."""

    at: int
    table: str = ""
    seq: int = 0


_Entry = tuple[Position, bytes]


@dataclass
class _Registered:
    """The tables that this process has found in the first `searched` events of a house stream."""

    shared: set[str] = field(default_factory=set)
    own: set[str] = field(default_factory=set)
    searched: int = 0


@lru_cache(maxsize=1024)
def _registered(store: Store, operator: str, generation: str) -> _Registered:
    return _Registered()


def all_tables(store: Store, operator: str, generation: str, own_since: int = 0) -> list[str]:
    """The house stream is read too, because a damaged index would make a reader pass a table's events unseen.

    Players' own tables may be left out if they have no event at or after `own_since`.
    """
    house, known, keys = (
        Stream(store, operator, HOUSE),
        _registered(store, operator, generation),
        Keys(operator),
    )
    size = house.size()
    for each in (
        event_of(it, TableRegistered) for it in house.search([TableRegistered], known.searched, size)
    ):
        (known.own if each.by == GAME else known.shared).add(each.table)
    known.searched = size
    reading = store.of(operator).pipeline().zrange(keys.tables, 0, -1).zcard(keys.own_tables)
    shared, count, recent = reading.zrangebyscore(keys.own_tables, own_since, "+inf").execute()
    own = {table_of(each.decode()) or "" for each in recent} | (
        known.own if count < len(known.own) else set()
    )
    return list(own.union(known.shared, map(bytes.decode, shared)))


def rounds_in_blocks(store: Store, operator: str, table_id: str) -> Rounds:
    rounds = Rounds(store, operator, table_id)
    rounds.stream.segments = BlockSegments(store, operator, rounds.stream.name)
    return rounds


class Timeline:
    def __init__(self, store: Store, operator: str, generation: str, since: int) -> None:
        """Only events at or after the time `since` can be asked for."""
        self._store, self._operator, self._keys = store, operator, Keys(operator)
        self._generation, self._since = generation, since
        # Read the clock first. Every event before it is then in what is read next.
        self._horizon = Position(int(store.of(operator).hget(self._keys.clock, "at") or 0))
        self._last = self._last_events()
        if self._last and (latest := max(self._last)) > self._horizon:
            self._horizon = Position(store.run("seal", [self._keys.clock], latest.at + 1))
            self._last = self._last_events()

    def between(self, after: Position, before: Position, newest_first: bool) -> Iterator[_Entry]:
        """The complete events between two positions, which are both excluded."""
        before = min(before, self._horizon)
        moved = [last for last in self._last if last > after]
        tails = self._tails([last.table for last in moved], _TAIL)
        tables = (
            self._of_table(*each, after, before, newest_first) for each in zip(moved, tails, strict=True)
        )
        return heapq.merge(*tables, reverse=newest_first)

    def _of_table(
        self, last: Position, tail: list[_Entry], after: Position, before: Position, newest_first: bool
    ) -> Iterator[_Entry]:
        if tail[-1][0] <= after or tail[-1][0].seq == 1:
            wanted = [entry for entry in tail if after < entry[0] < before]
            yield from wanted if newest_first else reversed(wanted)
            return
        stream = rounds_in_blocks(self._store, self._operator, last.table).stream
        if newest_first:
            lines = stream.walk(
                0, last.seq if last < before else self._size_through(stream, last, before), True
            )
        else:
            lines = stream.walk(self._size_through(stream, last, after), last.seq)
        for seq, line in lines:
            position = Position(at_of(line), last.table, seq)
            if after < position < before:
                yield position, line
            elif position <= after if newest_first else position >= before:
                return

    def _size_through(self, stream: Stream, last: Position, position: Position) -> int:
        """How many of a table's events are at or before `position`."""
        if last.table == position.table:
            # After a restore, the same `seq` can be that of another event, so the time decides.
            if 0 < position.seq <= last.seq and stream.record(position.seq).at == position.at:
                return position.seq
            return self._size_before(stream, last, position.at + 1)
        return self._size_before(stream, last, position.at + (last.table < position.table))

    def _size_before(self, stream: Stream, last: Position, at: int) -> int:
        oldest = self._store.of(self._operator).xrange(self._keys.stream(stream.name), count=1)
        if at_of(oldest[0][1][b"line"]) >= at:
            return BlockSegments(self._store, self._operator, stream.name).size_before(at, seq_of(oldest) - 1)
        return bisect_left(
            range(last.seq), at, seq_of(oldest), key=lambda after: at_of(stream.page(after, 1)[0])
        )

    def _last_events(self) -> list[Position]:
        tables = all_tables(self._store, self._operator, self._generation, self._since)
        return [tail[0][0] for tail in self._tails(tables, 1) if tail]

    def _tails(self, tables: list[str], count: int) -> list[list[_Entry]]:
        """The last events of each table, newest first, in one round trip."""
        reading = self._store.of(self._operator).pipeline(transaction=False)
        for table in tables:
            reading.execute_command(
                b"XREVRANGE", self._keys.stream(table_stream(table)), "+", "-", "COUNT", count
            )
        return [
            [(Position(at_of(line), table, int(entry_id[:-2])), line) for entry_id, (_, line) in entries]
            for table, entries in zip(tables, reading.execute(), strict=True)
        ]
