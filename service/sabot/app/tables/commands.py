"""The loop around every change to a table: load, do what the table owes, decide, append, and again on conflict."""

from collections.abc import Callable
from contextlib import suppress

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.contention import attempts
from sabot.app.service import Service
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.idempotency import Idempotency
from sabot.log.streams import table_stream
from sabot.store.derived.tables import Snapshot, append_events, load_table
from sabot.store.log.append import Conflict, Repeat
from sabot.store.log.freeze import admit
from sabot.store.log.idempotency import recall
from sabot.table.dealer import Dealer
from sabot.table.duties import Signatures, next_duty
from sabot.table.events import BettingClosed

Decision = Callable[[Snapshot, Dealer], list[Event]]


def too_busy(table_id: str) -> Refusal:
    return Refusal(Code.TABLE_BUSY, f"other commands keep changing table {table_id}; try again")


def do_duties(service: Service, operator: str, table_id: str, signatures: Signatures = None) -> Snapshot:
    """Returns the table once it owes nothing."""
    for _ in attempts():
        seen = load_table(service.store, operator, table_id)
        dealer = service.dealer(operator, table_id, seen.table.sandbox_seed)
        duty = next_duty(seen.table, dealer, seen.restarted, seen.now, signatures)
        if not duty:
            return seen
        # A duty can carry cards or a seed, so it is not even sent to a frozen store or ahead of the durable log.
        admit(service.store, operator)
        service.store.confirm(operator)
        with suppress(Conflict):
            append_events(service.store, seen, duty)
            if isinstance(duty[0], BettingClosed) and seen.table.live.rules.beacon:
                # Not through the queue: it is worth something only before the beacon is due.
                sign_checkpoint(service, operator, table_stream(table_id))
    raise too_busy(table_id)


def load_for_betting(service: Service, operator: str, table_id: str) -> Snapshot:
    """Does the table's duties only if its shoe is unfit, or every late bet would try to deal the round."""
    seen = load_table(service.store, operator, table_id)
    live = seen.table.live_shoe
    if seen.restarted or (live and service.has_lost(live.committed.secret_id)):
        return do_duties(service, operator, table_id)
    return seen


def carry_out(
    service: Service,
    operator: str,
    table_id: str,
    idempotency: Idempotency | None,
    decide: Decision,
    prepare: Decision | None = None,
) -> int:
    """Append what `decide` gives, after anything that `prepare` gives in an append before it.

    Returns the `seq` of the last event, now or when the request was first made; 0 if there was none.
    """
    store = service.store
    for _ in attempts():
        try:
            seen = do_duties(service, operator, table_id)
            dealer = service.dealer(operator, table_id, seen.table.sandbox_seed)
            if prepare and (events := prepare(seen, dealer)):
                append_events(store, seen, events, idempotency, remember=False)
                continue
            events = decide(seen, dealer)
            return append_events(store, seen, events, idempotency) if events or idempotency else 0
        except Conflict:
            continue
        except Repeat as repeat:
            return repeat.seq
        except Refusal:
            if (seq := recall(store, operator, idempotency)) is None:
                raise
            return seq
    raise too_busy(table_id)
