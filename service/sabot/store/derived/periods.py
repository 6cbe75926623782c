"""Where a period begins and ends in each of an operator's streams."""

from collections.abc import Mapping
from typing import NamedTuple

from sabot.log.merkle import Tree
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.store.archive.blocks import at_of
from sabot.store.connection import Store
from sabot.store.derived.timeline import all_tables
from sabot.store.keyspace import Keys
from sabot.store.log.streams import Stream, seq_of

_STREAMS_AT_ONCE = 500


class Cut(NamedTuple):
    """How many events a stream has before a period, and before the period's end."""

    before: int
    size: int
    # The root at `size`, if the stream's latest checkpoint is there.
    root: bytes | None


def seal(store: Store, operator: str, end: int) -> int:
    """Make sure that no later event is earlier than `end`, or than the present if that is sooner. Returns which."""
    keys = Keys(operator)
    return int(store.run("seal", [keys.clock, keys.house], end))


def cuts(store: Store, operator: str, generation: str, start: int, end: int) -> dict[str, Cut]:
    """Cut each stream that existed before `end`.

    `end` must be sealed. The answer then never changes, so the streams need not be read at one instant.
    """
    keys, found = Keys(operator), {}
    names = [ANCHORS, CASHIER, HOUSE, *sorted(map(table_stream, all_tables(store, operator, generation)))]
    for first in range(0, len(names), _STREAMS_AT_ONCE):
        batch = names[first : first + _STREAMS_AT_ONCE]
        reading = store.of(operator).pipeline(transaction=False)
        for name in batch:
            reading.execute_command(b"XREVRANGE", keys.stream(name), "+", "-", "COUNT", 1)
            reading.hmget(keys.tree(name), "size", "edge")
        replies = reading.execute()
        for name, last, (signed, edge) in zip(batch, replies[::2], replies[1::2], strict=True):
            before = size = seq_of(last)
            if last and at_of(last[0][1][1]) >= start:
                stream = Stream(store, operator, name)
                size = stream.size_before(end, size)
                before = stream.size_before(start, size) if start else 0
            # A table that is registered and has no event at all is listed, so that its loss shows.
            if size or name in (CASHIER, HOUSE) or not (last or name == ANCHORS):
                found[name] = Cut(before, size, _root_if_signed(size, signed, edge))
    return found


def _root_if_signed(size: int, signed: bytes | None, edge: bytes | None) -> bytes | None:
    if not edge or int(signed or 0) != size:
        return None
    return Tree(size, [edge[at : at + 32] for at in range(0, len(edge), 32)]).root()


def signed_roots(store: Store, operator: str, sizes: Mapping[str, int]) -> dict[str, bytes | None]:
    """Each stream's root at this size, if its latest checkpoint is there. It takes one round trip."""
    reading = store.of(operator).pipeline(transaction=False)
    for name in sizes:
        reading.hmget(Keys(operator).tree(name), "size", "edge")
    found = zip(sizes.items(), reading.execute(), strict=True)
    return {name: _root_if_signed(size, *tree) for (name, size), tree in found}
