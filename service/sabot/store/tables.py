"""Loads a table's state, and appends its events together with the state that they lead to."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.events import TableRegistered
from sabot.house.retries import Retry
from sabot.log.lines import decode_line
from sabot.log.streams import HOUSE, table_stream
from sabot.store.append import LINE, SEQ, Append
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.table import events as e
from sabot.table.state import Table, evolve, evolve_all, opened

RETRY_SECONDS = 86_400

# Events that must not happen to a shoe whose cards may have been seen.
_NEED_UNSEEN_CARDS = (e.ClientSeedAdded, e.ShoeShuffled, e.RoundOpened, e.RoundVoided)
_ROUND_ENDS = (e.RoundResolved, e.RoundVoided, e.RoundAbandoned)

_decode_table = msgspec.json.Decoder(Table).decode


class Snapshot(NamedTuple):
    operator: str
    table: Table
    # Raised by every append of a table but bets and settlements.
    version: int
    # The store's incarnation when the table's shoes were committed, and when this was read.
    shoe_incarnation: str
    incarnation: str
    now: int
    opened_line: bytes

    @property
    def restarted(self) -> bool:
        return self.shoe_incarnation != self.incarnation


def load_table(store: Store, operator: str, table_id: str) -> Snapshot:
    keys = Keys(operator)
    incarnation, now, (state, version, shoe_incarnation, opened_line) = store.run(
        "status", [keys.clock, keys.table(table_id)], "state", "version", "incarnation", "opened_line"
    )
    if state is None:
        raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")
    return Snapshot(
        operator=operator,
        table=_decode_table(state),
        version=int(version),
        shoe_incarnation=(shoe_incarnation or b"").decode(),
        incarnation=incarnation.decode(),
        now=now,
        opened_line=opened_line or b"",
    )


def list_table_ids(store: Store, operator: str, after: str | None = None, limit: int = -1) -> list[str]:
    found = store.redis.zrangebylex(Keys(operator).tables, f"({after}" if after else "-", "+", 0, limit)
    return [table_id.decode() for table_id in found]


def append_opening(
    store: Store, operator: str, opening: tuple[e.TableOpened, e.ShoeCommitted], by: str, retry: Retry | None
) -> None:
    table = evolve(opened(opening[0]), opening[1])
    append, incarnation = Append(store, operator, retry), store.incarnation()
    exists = Refusal(Code.TABLE_EXISTS, f"table {table.id} already exists", "id")
    append.expect(append.keys.table(table.id), "version", "", exists)
    append.event(HOUSE, TableRegistered(table.id, by))
    append.write("ZADD", append.keys.tables, "0", table.id)
    _add_events(append, opening, table, 1, incarnation)
    append.remember(RETRY_SECONDS)
    append.commit()


def append_events(
    store: Store, seen: Snapshot, events: Sequence[Event], retry: Retry | None = None, remember: bool = True
) -> int:
    """Append what was decided on `seen`, unless the table or the store has changed. Returns the last `seq`."""
    append = Append(store, seen.operator, retry)
    if events:
        append.expect(append.keys.table(seen.table.id), "version", str(seen.version))
        strict = any(isinstance(event, _NEED_UNSEEN_CARDS) for event in events)
        append.expect_incarnation(seen.shoe_incarnation if strict else seen.incarnation)
        _add_events(append, events, evolve_all(seen.table, events), seen.version + 1, seen.incarnation)
    if remember:
        append.remember(RETRY_SECONDS)
    lines = append.commit()
    return decode_line(lines[-1]).seq if lines else 0


def _add_events(
    append: Append, events: Sequence[Event], after: Table, version: int, incarnation: str
) -> None:
    keys, stream = append.keys, table_stream(after.id)
    for event in events:
        append.event(stream, event)
        if landmark := _landmark(event):
            append.write("HSET", keys.landmarks(after.id), landmark, SEQ)
        if isinstance(event, e.ShoeCommitted):
            append.write("HSET", keys.table(after.id), "incarnation", incarnation)
        if isinstance(event, e.RoundOpened):
            append.write("HSET", keys.table(after.id), "opened_line", LINE)
        if isinstance(event, _ROUND_ENDS):
            append.write("DEL", keys.tallies(after.id))
            append.hurry(stream)
    open_round = str(after.round.number) if after.round.phase == "open" else ""
    state = msgspec.json.encode(after).decode()
    append.write(
        "HSET", keys.table(after.id), "state", state, "version", str(version), "open_round", open_round
    )


def _landmark(event: Event) -> str | None:
    match event:
        case e.ShoeCommitted():
            return f"committed:{event.shoe}"
        case e.ShoeShuffled():
            return f"shuffled:{event.shoe}"
        case e.RoundOpened():
            return f"opened:{event.round}"
        case e.BettingClosed():
            return f"closed:{event.round}"
        case e.RoundResolved() | e.RoundVoided() | e.RoundAbandoned():
            return f"ended:{event.round}"
    return None
