"""Writes a backup's lines into a store that no process is using."""

from collections.abc import Iterator
from itertools import islice

from sabot.store.archive.segments import Segments
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.streams import PAGE


def erase_operator(store: Store, operator: str) -> None:
    redis = store.of(operator)
    for key in redis.scan_iter(Keys(operator).everything, count=10_000):
        redis.unlink(key)


def load_stream(
    store: Store, operator: str, stream: str, lines: Iterator[bytes], size: int, segment_events: int
) -> None:
    """Load one stream. With an archive, older lines go directly there, so the history need not fit in Redis."""
    seq, segments = 0, Segments(store, operator, stream)
    while store.archive and seq + 2 * segment_events < size and (page := list(islice(lines, segment_events))):
        segments.take_over(segments.write(seq + 1, page))
        seq += len(page)
    while page := list(islice(lines, PAGE)):
        adding = store.of(operator).pipeline(transaction=False)
        for line in page:
            seq += 1
            adding.xadd(Keys(operator).stream(stream), {"line": line}, f"{seq}-0")
        adding.execute()
