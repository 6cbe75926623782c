"""Reads streams by `seq`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from sabot.log.lines import Record, decode_line
from sabot.log.streams import CASHIER, HOUSE, table_stream
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

PAGE = 1000


class Stream:
    def __init__(self, store: Store, operator: str, name: str) -> None:
        self.name = name
        self._store = store
        self._key = Keys(operator).stream(name)

    def size(self) -> int:
        last = self._store.redis.xrevrange(self._key, count=1)
        return _size(last)

    def page(self, after: int, limit: int) -> list[bytes]:
        return [fields[b"line"] for _, fields in self._store.redis.xrange(self._key, after + 1, count=limit)]

    def pages(self, after: int, through: int) -> Iterator[list[bytes]]:
        while after < through:
            page = self.page(after, min(PAGE, through - after))
            if not page:
                raise LookupError(f"{self._key} ends at {after}, before {through}")
            after += len(page)
            yield page

    def records(self, after: int, through: int) -> Iterator[Record]:
        return (decode_line(line) for page in self.pages(after, through) for line in page)

    def size_before(self, at: int) -> int:
        """How many events are earlier than `at`."""
        return bisect_left(range(1, self.size() + 1), at, key=lambda seq: self.record(seq).at)

    def record(self, seq: int) -> Record:
        return next(self.records(seq - 1, seq))


def read_each(store: Store, operator: str, places: Sequence[tuple[str, int]]) -> list[Record]:
    """Single events by stream and `seq`, in one round trip."""
    pipeline, keys = store.redis.pipeline(transaction=False), Keys(operator)
    for stream, seq in places:
        pipeline.xrange(keys.stream(stream), seq, seq)
    return [decode_line(entries[0][1][b"line"]) for entries in pipeline.execute()]


def _size(last: Any) -> int:
    return int(last[0][0].split(b"-")[0]) if last else 0


def sizes_at_one_instant(store: Store, operator: str) -> tuple[int, dict[str, int]]:
    """The operator's latest `at`, and the size of each of its streams then."""
    keys = Keys(operator)
    while True:
        names = [
            CASHIER,
            HOUSE,
            *(table_stream(each.decode()) for each in store.redis.zrange(keys.tables, 0, -1)),
        ]
        transaction = store.redis.pipeline().zcard(keys.tables).hget(keys.clock, "at")
        for name in names:
            transaction.xrevrange(keys.stream(name), count=1)
        tables, at, *lasts = transaction.execute()
        if tables + 2 == len(names):
            return int(at or 0), dict(zip(names, map(_size, lasts), strict=True))
