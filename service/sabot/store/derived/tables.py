"""Loads a table's state, and appends its events together with the state that they lead to."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.event import Event
from sabot.house.events import HOUSE_EVENTS, TableRegistered
from sabot.house.idempotency import Idempotency
from sabot.log.lines import decode_line
from sabot.log.streams import HOUSE, table_stream
from sabot.store.connection import Store
from sabot.store.derived import indexes
from sabot.store.derived.house import guard_protection
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.usage import decode_days
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
from sabot.store.log.freeze import stopped
from sabot.store.log.streams import Stream
from sabot.table import events as e
from sabot.table.betting import play_suspended
from sabot.table.days import Days
from sabot.table.protection import Protection
from sabot.table.state import MAX_OPENING_DELAY_MS, Table, evolve, evolve_all, opened

IDEMPOTENCY_SECONDS = 86_400
# A manifest lists every stream, and the verifiers read one of up to 32 MiB.
MAX_OWN_TABLES = 100_000

# Events that must not happen to a shoe whose cards may have been seen.
_NEED_UNSEEN_CARDS = (e.ShoeShuffled, e.RoundOpened, e.RoundVoided)

_FIELDS = ("state", "version", "open_round", "incarnation", "opened_line", "opens_at", "waiting_for")
_decode_table = msgspec.json.Decoder(Table).decode


class Snapshot(NamedTuple):
    operator: str
    table: Table
    # Increases with every table command. Bets, cancellations and settlements do not change it.
    version: int
    # The store's incarnation when the table's shoes were committed, and when this was read.
    shoe_incarnation: str
    incarnation: str
    now: int
    opened_line: bytes
    # When a timed table's pause between rounds is over.
    opens_at: int
    # Why the table's beacon is late.
    waiting_for: str
    # Changed by every rebuild of the operator.
    generation: str
    is_suspended: bool
    days: Days

    @property
    def restarted(self) -> bool:
        return self.shoe_incarnation != self.incarnation


def load_table(store: Store, operator: str, table_id: str) -> Snapshot:
    keys = Keys(operator)
    incarnation, now, (rebuilding, generation, suspended, days), fields = store.run(
        "status", [keys.clock, keys.house, keys.table(table_id)], *_FIELDS
    )
    state, version, open_round, shoe_incarnation, opened_line, opens_at, waiting_for = fields
    if rebuilding:
        raise stopped(operator, rebuilding.decode())
    if not any(fields) and not Stream(store, operator, table_stream(table_id)).size():
        raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")
    table = state and _decode_table(state)
    if not (table and version and open_round is not None and (opened_line or not table.round.number)):
        raise RebuildNeeded(operator, f"the state of table {table_id}")
    return Snapshot(
        operator=operator,
        table=table,
        version=int(version),
        shoe_incarnation=(shoe_incarnation or b"").decode(),
        incarnation=incarnation.decode(),
        now=now,
        opened_line=opened_line or b"",
        opens_at=int(opens_at or 0),
        waiting_for=(waiting_for or b"").decode(),
        generation=(generation or b"").decode(),
        is_suspended=bool(suspended),
        days=decode_days(days),
    )


def read_version(store: Store, operator: str, table_id: str) -> tuple[object, ...]:
    """Return a value that changes with every event of the table, except for bets and their cancellations.

    It holds only within one generation of the operator.
    """
    node, fields = store.node(operator), ("version", "settled", "waiting_for", "paid_late")
    found = node.redis.hmget(Keys(operator).table(table_id), fields)
    return node.incarnation, *found


def note_wait(store: Store, seen: Snapshot, reason: str) -> None:
    """Record why the table's beacon is late. Raises `Conflict` if the table has changed since `seen`."""
    append = Append(store, seen.operator, seen.generation)
    append.expect(append.keys.table(seen.table.id), "version", str(seen.version))
    append.write("HSET", append.keys.table(seen.table.id), "waiting_for", reason)
    append.commit()


def clear_alarm(store: Store, seen: Snapshot) -> None:
    """Remove the table's alarm, unless the table has changed since `seen`."""
    append = Append(store, seen.operator, seen.generation)
    append.expect(append.keys.table(seen.table.id), "version", str(seen.version))
    append.write("ZREM", append.keys.alarms, seen.table.id)
    append.commit_parts()


def read_seed_hashes(store: Store, seen: Snapshot) -> list[str]:
    """Return the hashes of the waiting shoe's client seeds, in log order, and keep them for its proofs.

    A seed that is added meanwhile also changes the table's version, so the caller's append will conflict.
    """
    stored = store.of(seen.operator).hgetall(Keys(seen.operator).client_seeds(seen.table.id))
    rounds, shoe = Rounds(store, seen.operator, seen.table.id), seen.table.waiting
    hashes = [stored[seq].decode() for seq in sorted(stored, key=int)]
    if len(hashes) != shoe.client_seeds:
        hashes = rounds.search_seed_hashes(seen.table.shoes, rounds.stream.size())
    rounds.keep_seed_hashes(shoe.committed.commitment, hashes)
    return hashes


def list_table_ids(store: Store, operator: str, after: str | None = None, limit: int = -1) -> list[str]:
    found = store.of(operator).zrangebylex(
        Keys(operator).tables, f"({after}" if after else "-", "+", 0, limit
    )
    return [table_id.decode() for table_id in found]


def append_opening(
    store: Store,
    operator: str,
    opening: tuple[e.TableOpened, e.ShoeCommitted],
    by: str,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> None:
    table = evolve(opened(opening[0]), opening[1])
    append, incarnation = Append(store, operator, None, idempotency), store.incarnation(operator)
    exists = Refusal(Code.TABLE_EXISTS, f"table {table.id} already exists", "id")
    append.expect_size(table_stream(table.id), 0, exists)
    if table.player_id:
        full = Refusal(Code.TOO_MANY, f"the operator has {MAX_OWN_TABLES} own tables")
        append.expect_fewer(append.keys.own_tables, MAX_OWN_TABLES, full)
    _add_events(append, [TableRegistered(table.id, by, reason), *opening], table, 1, incarnation)
    append.remember(IDEMPOTENCY_SECONDS)
    append.commit()


def append_events(
    store: Store,
    seen: Snapshot,
    events: Sequence[Event],
    idempotency: Idempotency | None = None,
    remember: bool = True,
    protections: Mapping[str, Protection] | None = None,
) -> int:
    """Append what was decided on `seen`, unless the table or the store has changed. Returns the last `seq`.

    `protections` are those on which the decision also rests, by player. They must not have changed either.
    """
    append = Append(store, seen.operator, seen.generation, idempotency)
    if events:
        append.expect(append.keys.table(seen.table.id), "version", str(seen.version))
        for player_id, protection in (protections or {}).items():
            guard_protection(append, player_id, protection, seen.now)
        strict = any(isinstance(event, _NEED_UNSEEN_CARDS) for event in events)
        append.expect_incarnation(seen.shoe_incarnation if strict else seen.incarnation)
        for event in events:
            if isinstance(event, e.ShoeShuffled | e.RoundOpened):
                append.expect(append.keys.house, "suspended", "", play_suspended())
            if isinstance(event, e.RoundVoided) and seen.table.round.closes_at:
                append.expect_before(seen.table.round.closes_at)
            if isinstance(event, e.RoundOpened) and event.closes_at:
                append.expect_before(seen.now + MAX_OPENING_DELAY_MS)
            # A cosignature proves that the bets were fixed only if it comes before the beacon.
            if isinstance(event, e.BettingClosed | e.RoundVoided) and seen.table.live.rules.beacon:
                append.anchor_at_once()
        _add_events(append, events, evolve_all(seen.table, events), seen.version + 1, seen.incarnation)
    if remember:
        append.remember(IDEMPOTENCY_SECONDS)
    lines = append.commit()
    return decode_line(lines[-1]).seq if lines else 0


def _add_events(
    append: Append, events: Sequence[Event], after: Table, version: int, incarnation: str
) -> None:
    stream = table_stream(after.id)
    for event in events:
        append.event(HOUSE if isinstance(event, HOUSE_EVENTS) else stream, event)
        indexes.index_house_event(append, event)
        indexes.index_table_event(append, event, after)
        # Record the new incarnation only when no shoe is live. Until then the table must still count as restarted,
        # even if its waiting shoe has been replaced.
        if isinstance(event, e.ShoeCommitted) and after.live_shoe is None:
            append.write("HSET", append.keys.table(after.id), "incarnation", incarnation)
        if isinstance(event, e.RoundResolved | e.RoundVoided | e.RoundAbandoned):
            append.hurry(stream)
    indexes.save_state(append, after, version)
    indexes.set_alarm(append, events, after)
