"""Reads the journal's index, which `projector.py` keeps."""

from collections.abc import Sequence

from sabot.log.lines import Record
from sabot.store.connection import Store
from sabot.store.derived.bets import cursor_range
from sabot.store.keyspace import Keys
from sabot.store.log.streams import read_each

Entry = tuple[str, Record]


def _entries(store: Store, operator: str, members: Sequence[bytes]) -> list[Entry]:
    cursors = (member.decode().rpartition("\t")[2].split("-", 2) for member in members)
    places = [(stream, int(seq)) for _, seq, stream in cursors]
    return [
        (stream, record)
        for (stream, _), record in zip(places, read_each(store, operator, places), strict=True)
    ]


def read_entries(
    store: Store, operator: str, listed: str, period_ms: tuple[int, int], after: str | None, limit: int
) -> list[Entry]:
    """One list's events with their streams, newest first."""
    start, end = (f"({listed}\t{each}" for each in cursor_range(period_ms, after, newest_first=True))
    return _entries(
        store, operator, store.of(operator).zrevrangebylex(Keys(operator).journal, end, start, 0, limit)
    )


def read_neighbours(
    store: Store, operator: str, wanted: Sequence[tuple[str, str | None]]
) -> list[Record | None]:
    """For each list and cursor, the event just before the cursor. Without a cursor, the list's first event."""
    key, reading = Keys(operator).journal, store.of(operator).pipeline(transaction=False)
    for listed, cursor in wanted:
        if cursor:
            reading.zrevrangebylex(key, f"({listed}\t{cursor}", f"({listed}\t", 0, 1)
        else:
            reading.zrangebylex(key, f"({listed}\t", f"({listed}\t~", 0, 1)
    found = reading.execute()
    entries = iter(_entries(store, operator, [each[0] for each in found if each]))
    return [next(entries)[1] if each else None for each in found]
