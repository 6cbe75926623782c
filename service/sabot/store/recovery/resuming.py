"""The one append that a held operator takes: the break, into every stream at once."""

from collections.abc import Iterable, Mapping

from sabot.house.events import LogResumed
from sabot.log.streams import table_of
from sabot.store.connection import Store
from sabot.store.derived import indexes
from sabot.store.derived.outbox import TO_RECONCILE
from sabot.store.keyspace import Stop
from sabot.store.log.append import Append
from sabot.store.log.freeze import admission, frozen_for


def append_resumption(
    store: Store, operator: str, generation: str, events: Mapping[str, LogResumed], open_debits: Iterable[str]
) -> None:
    """Raises `Conflict` if the operator is not held."""
    append = Append(store, operator, generation, mode="admitting")
    append.expect(append.keys.house, Stop.FROZEN, frozen_for(store, operator) or "not frozen")
    append.write("HDEL", append.keys.house, Stop.FROZEN)
    for field, value in admission(store, operator).items():
        append.write("HSET", append.keys.house, field, value)
    for stream, event in events.items():
        append.event(stream, event)
        indexes.index_house_event(append, event)
        append.hurry(stream)
        if table_id := table_of(stream):
            # So its shoes count as seen, even if the server is the one that they were committed on.
            append.write("HDEL", append.keys.table(table_id), "incarnation")
    for bet in open_debits:
        append.write("HSET", append.keys.debit_attempts, bet, TO_RECONCILE)
    append.commit()
