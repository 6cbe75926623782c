"""Reads streams by `seq`, from Redis or the archive."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from sabot.event import Event
from sabot.house.events import TableRegistered
from sabot.log.lines import Record, decode_line, endings_of, event_of
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.store.archive.blocks import at_of
from sabot.store.archive.segments import Segments
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

AWAKE_SECONDS = 60
RESTING_PER_SWEEP = 10
PAGE = 1000


class Stream:
    def __init__(self, store: Store, operator: str, name: str) -> None:
        self.operator = operator
        self.name = name
        self.segments = Segments(store, operator, name)
        self._store = store
        self._key = Keys(operator).stream(name)

    def size(self) -> int:
        return seq_of(self._store.of(self.operator).xrevrange(self._key, count=1))

    def durable_size(self) -> int:
        size = self.size()
        self._store.confirm(self.operator)
        return size

    def page(self, after: int, limit: int) -> list[bytes]:
        """Return up to `limit` lines after `after`. Redis is read first, so lines being archived cannot be missed."""
        # Give the command's name as bytes, so that redis-py does not make a dictionary of each entry.
        entries = self._store.of(self.operator).execute_command(
            b"XRANGE", self._key, after + 1, after + limit
        )
        lines, archived = [fields[1] for _, fields in entries], list[bytes]()
        end = seq_of(entries) - 1 if entries else after + limit
        while after < end and (segment := self.segments.holding(after + 1)):
            archived += self.segments.between(segment, after, end)
            after = segment.last
        return archived + lines

    def pages(self, after: int, through: int) -> Iterator[list[bytes]]:
        while after < through:
            page = self.page(after, min(PAGE, through - after))
            if not page:
                raise LookupError(f"{self._key} ends at {after}, before {through}")
            after += len(page)
            yield page

    def records(self, after: int, through: int) -> Iterator[Record]:
        return (decode_line(line) for page in self.pages(after, through) for line in page)

    def backwards(self, through: int | None = None) -> Iterator[bytes]:
        """Lines, newest first. The archive is read only if the caller goes on past all that Redis has."""
        through, count = self.size() if through is None else through, 32
        while through and (
            entries := self._store.of(self.operator).execute_command(
                b"XREVRANGE", self._key, through, "-", "COUNT", count
            )
        ):
            yield from (fields[1] for _, fields in entries)
            through, count = seq_of(entries[-1:]) - 1, min(4 * count, PAGE)
        for end in range(through, 0, -PAGE):
            yield from reversed(self.page(max(end - PAGE, 0), min(end, PAGE)))

    def search(self, kinds: Iterable[type[Event]], after: int, through: int) -> Iterator[Record]:
        """The events of these kinds. Other lines are passed over without being decoded."""
        endings = endings_of(*kinds)
        for page in self.pages(after, through):
            yield from (decode_line(line) for line in page if line.endswith(endings))

    def size_before(self, at: int, size: int | None = None) -> int:
        """How many events, or how many of the first `size`, are earlier than `at`."""
        count = self.size() if size is None else size
        return count_early(count, lambda seq: at_of(self.page(seq - 1, 1)[0]) >= at)

    def walk(self, after: int, through: int, newest_first: bool = False) -> Iterator[tuple[int, bytes]]:
        """Lines with their `seq`. The first pages are small, for a caller that may stop soon."""
        count = 32
        while (count := min(count, through - after)) > 0:
            start = through - count if newest_first else after
            page = list(enumerate(chain.from_iterable(self.pages(start, start + count)), start + 1))
            yield from reversed(page) if newest_first else page
            after, through = (after, start) if newest_first else (start + count, through)
            count = min(2 * count, PAGE)

    def record(self, seq: int) -> Record:
        return next(self.records(seq - 1, seq))


def read_each(store: Store, operator: str, places: Sequence[tuple[str, int]]) -> list[Record]:
    """Single events by stream and `seq`, in one round trip."""
    pipeline, keys = store.of(operator).pipeline(transaction=False), Keys(operator)
    for stream, seq in places:
        pipeline.xrange(keys.stream(stream), seq, seq)
    return [
        decode_line(entries[0][1][b"line"]) if entries else Stream(store, operator, stream).record(seq)
        for entries, (stream, seq) in zip(pipeline.execute(), places, strict=True)
    ]


def count_early(count: int, is_late: Callable[[int], bool]) -> int:
    """How many of the numbers 1 to `count` come before the first late one.

    The search steps back from the end, so that much older history, which may be in the archive, is not read.
    """
    step = 1
    while count >= step and is_late(count - step + 1):
        count, step = count - step, 2 * step
    return bisect_left(range(1, count + 1), True, max(count - step + 1, 0), key=is_late)


def seq_of(entries: Any) -> int:
    """Return the `seq` of the first of these stream entries, or 0 if there are none."""
    return int(entries[0][0].split(b"-")[0]) if entries else 0


def stream_names(store: Store, operator: str) -> list[str]:
    """The streams that the operator can have. `cashier` and `anchors` may be empty."""
    own = store.of(operator).zrange(Keys(operator).own_tables, 0, -1)
    return [*shared_streams(store, operator), *map(bytes.decode, own)]


def shared_streams(store: Store, operator: str) -> list[str]:
    tables = store.of(operator).zrange(Keys(operator).tables, 0, -1)
    return [ANCHORS, CASHIER, HOUSE, *(table_stream(each.decode()) for each in tables)]


def awake_streams(store: Store, operator: str, also_resting: int = 0) -> list[str]:
    """Like `stream_names`, without the own tables that have had no event lately and have no work waiting.

    Whatever runs again and again uses this, so that an idle own table costs it nothing. `also_resting` adds so many
    own tables at random, for a sweep that must reach them all in the end.
    """
    keys, reading = Keys(operator), store.of(operator).pipeline(transaction=False)
    (seconds, _), count = reading.time().zcard(keys.own_tables).execute()
    if not count:
        return shared_streams(store, operator)
    reading.zrangebyscore(keys.own_tables, (seconds - AWAKE_SECONDS) * 1000, "+inf").zrange(keys.marks, 0, -1)
    reading.zrange(keys.alarms, 0, -1).zrandmember(keys.own_tables, also_resting)
    recent, marked, alarmed, some = (list(map(bytes.decode, each)) for each in reading.execute())
    return list(
        dict.fromkeys(
            [*shared_streams(store, operator), *recent, *marked, *map(table_stream, alarmed), *some]
        )
    )


def lengths_in_redis(store: Store, operator: str, also_resting: int = 0) -> dict[str, int]:
    names, counting = (
        awake_streams(store, operator, also_resting),
        store.of(operator).pipeline(transaction=False),
    )
    for name in names:
        counting.xlen(Keys(operator).stream(name))
    return dict(zip(names, counting.execute(), strict=True))


def sizes_at_one_instant(
    store: Store, operator: str, also: Sequence[tuple[str, ...]] = (), known: Mapping[str, int] | None = None
) -> tuple[int, dict[str, int], list[Any]]:
    """Atomically read the operator's latest `at`, the size of each stream, and the replies to the `also` commands.

    The list of tables comes from the house stream, so a damaged index cannot hide a table from an export.
    `anchors` is left out while it is empty. `known` is the sizes at an earlier instant of the same history; the house
    stream is then read only from there on.
    """
    keys, house, searched = Keys(operator), Stream(store, operator, HOUSE), known[HOUSE] if known else 0
    fixed = [ANCHORS, CASHIER, HOUSE]
    names = [*fixed, *sorted({*(known or ())} - {*fixed})]
    while True:
        transaction = store.of(operator).pipeline().hget(keys.clock, "at")
        for name in names:
            transaction.xrevrange(keys.stream(name), count=1)
        for command in also:
            transaction.execute_command(*command)
        clock, *replies = transaction.execute()
        sizes = dict(zip(names, map(seq_of, replies[: len(names)]), strict=True))
        registered = house.search([TableRegistered], searched, searched := sizes[HOUSE])
        if not (new := [table_stream(event_of(each, TableRegistered).table) for each in registered]):
            times = [decode_line(last[0][1][b"line"]).at for last in replies[: len(names)] if last]
            if not sizes[ANCHORS]:
                del sizes[ANCHORS]
            return max([int(clock or 0), *times]), sizes, replies[len(names) :]
        names = [*fixed, *sorted({*names[len(fixed) :], *new})]
