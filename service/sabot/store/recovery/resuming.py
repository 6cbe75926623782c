"""Unfreezes an operator. One atomic append writes `log_resumed` to every stream and ends the freeze."""

from collections.abc import Iterable, Mapping

from sabot.house.events import LogResumed
from sabot.log.streams import ANCHORS, table_of
from sabot.store.connection import Store
from sabot.store.derived import indexes
from sabot.store.derived.outbox import TO_RECONCILE
from sabot.store.formats import FENCE
from sabot.store.keyspace import Stop
from sabot.store.log.append import Append
from sabot.store.log.freeze import admission, frozen_for


def append_resumption(
    store: Store, operator: str, generation: str, events: Mapping[str, LogResumed], open_debits: Iterable[str]
) -> None:
    """Append each stream's event and admit the operator. Raises `Conflict` if the operator is not frozen."""
    append = Append(store, operator, generation, mode="admitting")
    append.expect(append.keys.house, Stop.FROZEN, frozen_for(store, operator) or "not frozen")
    append.write("HSET", append.keys.house, Stop.FROZEN, FENCE)
    for field, value in admission(store, operator).items():
        append.write("HSET", append.keys.house, field, value)
    for stream, event in events.items():
        append.event(stream, event)
        indexes.index_house_event(append, event)
        if stream == ANCHORS:
            indexes.index_anchor_event(append, event)
        append.hurry(stream)
        if table_id := table_of(stream):
            # Make the table replace its shoes, as after a restart, even if the server has not changed.
            append.write("HDEL", append.keys.table(table_id), "incarnation")
    for bet in open_debits:
        append.write("HSET", append.keys.debit_attempts, bet, TO_RECONCILE)
    append.commit()
