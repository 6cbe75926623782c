"""The one append that a held operator takes: the break, into every stream at once."""

from collections.abc import Iterable, Mapping

import msgspec

from sabot.house.events import LogResumed
from sabot.log.streams import table_of
from sabot.store import indexes
from sabot.store.admission import admission
from sabot.store.append import Append
from sabot.store.connection import Store
from sabot.store.outbox import Attempts

_TO_RECONCILE = Attempts(last_error="events may have been lost: reconcile this with the wallet", stuck=True)


def append_resumption(
    store: Store, operator: str, events: Mapping[str, LogResumed], open_debits: Iterable[str]
) -> None:
    """Raises `Conflict` if the operator is not held."""
    append = Append(store, operator)
    append.end_hold()
    for field, value in admission(store, operator).items():
        append.write("HSET", append.keys.house, field, value)
    for stream, event in events.items():
        append.event(stream, event)
        indexes.index_house_event(append, event)
        append.hurry(stream)
        if table_id := table_of(stream):
            # So its shoes count as seen, even if the server is the one that they were committed on.
            append.write("HDEL", append.keys.table(table_id), "incarnation")
    hold_debits(append, open_debits)
    append.commit()


def hold_debits(writer: indexes.Writer, bets: Iterable[str]) -> None:
    """The lost events may have ended these otherwise, so nothing is sent for them until a person has looked."""
    for bet in bets:
        writer.write("HSET", writer.keys.debit_attempts, bet, msgspec.json.encode(_TO_RECONCILE).decode())
