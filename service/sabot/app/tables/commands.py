"""The loop around every change to a table: load, do its duties, decide, append, and retry on a conflict."""

from collections.abc import Callable
from contextlib import suppress

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.contention import attempts
from sabot.app.service import Service
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.events import TableReconfigured, TableSettings
from sabot.house.idempotency import Idempotency
from sabot.log.streams import table_stream
from sabot.store.derived.house import read_protections
from sabot.store.derived.tables import Snapshot, append_events, load_table
from sabot.store.log.append import Conflict, Repeat
from sabot.store.log.freeze import admit
from sabot.store.log.idempotency import recall
from sabot.store.unlogged.seat_holds import lapsed_holds
from sabot.table.administration import follow_game
from sabot.table.dealer import Dealer
from sabot.table.duties import Signatures, next_duty
from sabot.table.events import BettingClosed, LimitsChanged, RulesChanged
from sabot.table.protection import is_barred, require_admitted
from sabot.table.seats import unseat
from sabot.table.solo import game_of
from sabot.table.state import Table, evolve

Decision = Callable[[Snapshot, Dealer], list[Event]]


def too_busy(table_id: str) -> Refusal:
    return Refusal(Code.TABLE_BUSY, f"other commands keep changing table {table_id}; try again")


def _unseating(service: Service, seen: Snapshot) -> list[Event]:
    """The events that free the seats of excluded and suspended players, and of those who have stopped watching.

    This is a duty, so it is done before the table's next command even if the process that barred a player died.
    """
    seating = seen.table.seating
    if not (seating and seating.players) or seen.table.status == "closed":
        return []
    protections = read_protections(service.store, seen.operator, players := list(seating.players.values()))
    gone = lapsed_holds(service.store, seen.operator, seen.table.id, players, seen.now)
    return unseat(
        seating, [each for each in players if each in gone or is_barred(protections[each], seen.now)]
    )


def game_for(service: Service, seen: Snapshot) -> Table:
    """The table, or if it is a player's own, its solo game."""
    table = seen.table
    return load_table(service.store, seen.operator, game_of(table.id)).table if table.player_id else table


def _following(service: Service, seen: Snapshot) -> list[Event]:
    if not (own := seen.table).player_id:
        return []
    return with_reconfiguration(own, follow_game(own, game_for(service, seen)), None)


def with_reconfiguration(table: Table, events: list[Event], reason: str | None) -> list[Event]:
    """A change of rules or limits is logged in the house stream too."""
    if not (events and isinstance(change := events[0], RulesChanged | LimitsChanged)):
        return events
    before, after = (TableSettings(each.rules, each.limits) for each in (table, evolve(table, change)))
    return [TableReconfigured(table.id, before, after, change.by, reason), *events]


def load_for_reading(service: Service, operator: str, table_id: str) -> Snapshot:
    """Load the table after freeing the seats that are due. An own table, which may have rested, does all its duties."""
    for _ in attempts():
        seen = load_table(service.store, operator, table_id)
        if seen.table.player_id:
            return do_duties(service, operator, table_id)
        if not (events := _unseating(service, seen)):
            return seen
        with suppress(Conflict):
            append_events(service.store, seen, events)
    raise too_busy(table_id)


def do_duties(service: Service, operator: str, table_id: str, signatures: Signatures = None) -> Snapshot:
    """Do every duty that is due, and return the table as it is afterwards."""
    for _ in attempts():
        seen = load_table(service.store, operator, table_id)
        dealer = service.dealer(operator, table_id, seen.table.sandbox_seed)
        duty = (
            _unseating(service, seen)
            or next_duty(seen.table, dealer, seen.restarted, seen.now, signatures)
            or _following(service, seen)
        )
        if not duty:
            return seen
        # A duty can reveal cards or a seed. Send it only if the operator is not frozen and the earlier events are
        # durable.
        admit(service.store, operator)
        service.store.confirm(operator)
        with suppress(Conflict):
            append_events(service.store, seen, duty)
            if isinstance(duty[0], BettingClosed) and seen.table.live.rules.beacon:
                # Sign here and not in a job, because the checkpoint is useful only before the beacon is due.
                sign_checkpoint(service, operator, table_stream(table_id))
    raise too_busy(table_id)


def load_for_betting(service: Service, operator: str, table_id: str) -> Snapshot:
    """Load the table for a bet. Do its duties only after a restart of Redis, or if the shoe's secret is lost.

    If bets always did the duties, every late bet would try to deal the round.
    """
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
    player_id: str | None = None,
) -> int:
    """Append the events from `decide`. If `prepare` gives events, those go first, in a separate append.

    `player_id` is the player who acts, and who must be neither excluded nor suspended.

    Returns the `seq` of the last event, or 0 if there was none. A duplicate request gets the original `seq`.
    """
    store = service.store
    for _ in attempts():
        try:
            seen = do_duties(service, operator, table_id)
            dealer = service.dealer(operator, table_id, seen.table.sandbox_seed)
            if prepare and (events := prepare(seen, dealer)):
                append_events(store, seen, events, idempotency, remember=False)
                continue
            protections = read_protections(store, operator, [player_id]) if player_id else {}
            for protection in protections.values():
                require_admitted(protection, seen.now)
            if not (events := decide(seen, dealer)) and not idempotency:
                return 0
            return append_events(store, seen, events, idempotency, protections=protections)
        except Conflict:
            continue
        except Repeat as repeat:
            return repeat.seq
        except Refusal:
            if (seq := recall(store, operator, idempotency)) is None:
                raise
            return seq
    raise too_busy(table_id)
