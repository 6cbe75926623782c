"""Loads a table's state, and appends its events together with the state that they lead to."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.events import HOUSE_EVENTS, TableRegistered
from sabot.house.retries import Retry
from sabot.log.lines import decode_line
from sabot.log.streams import HOUSE, table_stream
from sabot.store.append import LINE, SEQ, Append, Spliced
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.table import events as e
from sabot.table.state import MAX_OPENING_DELAY_MS, Table, evolve, evolve_all, opened

RETRY_SECONDS = 86_400

# Events that must not happen to a shoe whose cards may have been seen.
_NEED_UNSEEN_CARDS = (e.ClientSeedAdded, e.ShoeShuffled, e.RoundOpened, e.RoundVoided)
_PAUSE_BEGINS = (e.TableOpened, e.TableResumed, e.RoundResolved, e.RoundVoided, e.RoundAbandoned)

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
    # When a timed table's pause between rounds is over.
    opens_at: int

    @property
    def restarted(self) -> bool:
        return self.shoe_incarnation != self.incarnation


def load_table(store: Store, operator: str, table_id: str) -> Snapshot:
    keys = Keys(operator)
    incarnation, now, (state, version, shoe_incarnation, opened_line, opens_at) = store.run(
        "status",
        [keys.clock, keys.table(table_id)],
        "state",
        "version",
        "incarnation",
        "opened_line",
        "opens_at",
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
        opens_at=int(opens_at or 0),
    )


def read_seed_hashes(store: Store, seen: Snapshot) -> list[str]:
    """The waiting shoe's, in log order. If one is added meanwhile, the table's version has changed too."""
    stored = store.redis.hgetall(Keys(seen.operator).client_seeds(seen.table.id))
    return [stored[seq].decode() for seq in sorted(stored, key=int)]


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
    append.write("ZADD", append.keys.tables, "0", table.id)
    _add_events(append, [TableRegistered(table.id, by), *opening], table, 1, incarnation)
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
        for event in events:
            if isinstance(event, e.RoundVoided) and seen.table.round.closes_at:
                append.expect_before(seen.table.round.closes_at)
            if isinstance(event, e.RoundOpened) and event.closes_at:
                append.expect_before(seen.now + MAX_OPENING_DELAY_MS)
        _add_events(append, events, evolve_all(seen.table, events), seen.version + 1, seen.incarnation)
    if remember:
        append.remember(RETRY_SECONDS)
    lines = append.commit()
    return decode_line(lines[-1]).seq if lines else 0


def _add_events(
    append: Append, events: Sequence[Event], after: Table, version: int, incarnation: str
) -> None:
    for event in events:
        append.event(HOUSE if isinstance(event, HOUSE_EVENTS) else table_stream(after.id), event)
        _add_guards_and_indexes(append, event, after, incarnation)
    takes_bets = after.round.phase == "open" and after.status != "closed"
    open_round, state = str(after.round.number) if takes_bets else "", msgspec.json.encode(after).decode()
    append.write(
        "HSET", append.keys.table(after.id), "state", state, "version", str(version), "open_round", open_round
    )
    if after.betting_seconds:
        _set_alarm(append, events, after)


def _add_guards_and_indexes(append: Append, event: Event, after: Table, incarnation: str) -> None:
    table, landmarks = append.keys.table(after.id), append.keys.landmarks(after.id)
    match event:
        case e.ShoeCommitted():
            append.write("HSET", landmarks, f"committed:{event.shoe}", SEQ)
            append.write("HSET", table, "incarnation", incarnation)
            append.write("DEL", append.keys.client_seeds(after.id))
        case e.ClientSeedAdded():
            append.write("HSET", append.keys.client_seeds(after.id), SEQ, event.seed_hash)
        case e.ShoeShuffled():
            before = str(after.round.number)
            append.write(
                "HSET", landmarks, f"shuffled:{event.shoe}", SEQ, f"rounds_before:{event.shoe}", before
            )
        case e.RoundOpened():
            append.write("HSET", landmarks, f"opened:{event.round}", SEQ)
            append.write("HSET", table, "opened_line", LINE)
        case e.BettingClosed():
            append.write("HSET", landmarks, f"closed:{event.round}", SEQ)
        case e.RoundResolved() | e.RoundVoided() | e.RoundAbandoned():
            append.write("HSET", landmarks, f"ended:{event.round}", SEQ)
            append.write("DEL", append.keys.tallies(after.id))
            append.hurry(table_stream(after.id))
        case e.PlayerSeated():
            append.write("HSET", table, f"seated:{event.player_id}", "1")
        case e.PlayerLeft():
            append.write("HDEL", table, f"seated:{event.player_id}")


def _set_alarm(append: Append, events: Sequence[Event], after: Table) -> None:
    alarms = append.keys.alarms
    if after.round.phase != "over":
        append.write("ZADD", alarms, str(after.round.closes_at), after.id)
    elif after.status != "active":
        append.write("ZREM", alarms, after.id)
    elif any(isinstance(event, _PAUSE_BEGINS) for event in events):
        pause_ends = Spliced("", "at", (after.pause_seconds or 0) * 1000 if after.round.number else 0)
        append.write("HSET", append.keys.table(after.id), "opens_at", pause_ends)
        append.write("ZADD", alarms, pause_ends, after.id)
