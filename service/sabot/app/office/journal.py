"""Lists every change with who made it, why, and the values before and after."""

from contextlib import suppress
from typing import NamedTuple

from sabot.app.operators.credentials import key_names
from sabot.app.service import Caller, Service
from sabot.house.approvals import Decision
from sabot.house.events import TableRegistered
from sabot.log.lines import Record
from sabot.log.streams import HOUSE, table_stream
from sabot.office.journal import Change, Values, change_of, cursor_of, setting_of, values_of
from sabot.store.connection import StoreError
from sabot.store.derived.journal import read_entries, read_neighbours
from sabot.store.derived.projector import READER_SECONDS, Projector
from sabot.store.log.streams import Stream
from sabot.table.events import TableRenamed


class JournalEntry(NamedTuple):
    at: int
    stream: str
    seq: int
    type: str
    subject: str
    by: str | None
    by_name: str | None
    reason: str | None
    approval: str | None
    before: Values | None
    after: Values


def list_changes(
    service: Service, caller: Caller, listed: str, period_ms: tuple[int, int], after: str | None, limit: int
) -> tuple[list[JournalEntry], str | None]:
    """`listed` is a subject, or `EVERYTHING`. The newest come first."""
    store, operator = service.store, caller.operator
    (projector := Projector(store, operator)).require_current()
    found = read_entries(store, operator, listed, period_ms, after, limit + 1)
    page = [
        (stream, record, change)
        for stream, record in found[:limit]
        if (change := change_of(stream, record.event))
    ]
    earlier = read_neighbours(
        store, operator, [(setting_of(change), cursor_of(stream, record)) for stream, record, change in page]
    )
    projector.require_unchanged()
    names, entries = key_names(service, caller), []
    for (stream, record, change), previous in zip(page, earlier, strict=True):
        by, reason, approval = (getattr(record.event, name, None) for name in ("by", "reason", "approval"))
        where = (record.at, stream, record.seq, record.event.type, change.subject)
        values = _before_and_after(service, operator, stream, record, change, previous)
        entries.append(JournalEntry(*where, by, names.get(by or ""), reason, approval, *values))
    return entries, cursor_of(*found[limit - 1]) if len(found) > limit else None


def _before_and_after(
    service: Service, operator: str, stream: str, record: Record, change: Change, previous: Record | None
) -> tuple[Values | None, Values]:
    def opening(name: str) -> Values:
        return values_of(Stream(service.store, operator, name).record(1).event, "table", "player_id")

    if previous and isinstance(record.event, Decision):
        return None, values_of(previous.event)
    if previous and (earlier := change_of(stream, previous.event)):
        return {name: earlier.after.get(name) for name in change.after}, change.after
    if isinstance(record.event, TableRegistered):
        return None, opening(table_stream(record.event.table))
    if isinstance(record.event, TableRenamed):
        return {"name": opening(stream)["name"]}, change.after
    return change.before, change.after


def issue_times(service: Service, caller: Caller, key_ids: list[str]) -> list[int | None]:
    """When each key was issued, as far as the journal has got. Keys must be listed even if Redis takes no writes."""
    with suppress(StoreError):
        Projector(service.store, caller.operator).catch_up(READER_SECONDS, HOUSE)
    firsts = read_neighbours(service.store, caller.operator, [(f"key {each}", None) for each in key_ids])
    return [each.at if each else None for each in firsts]
