"""Opening a table, changing its settings, ending its shoe, and pausing, resuming and closing it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from sabot.app.service import Caller, Service
from sabot.app.tables.commands import Decision, carry_out, do_duties, with_reconfiguration
from sabot.app.tables.tables import TableView, read_table
from sabot.errors import invalid
from sabot.event import Event
from sabot.game.presets import build_rules
from sabot.house.idempotency import Idempotency
from sabot.log.lines import event_of
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import Snapshot, append_opening
from sabot.store.log.append import Repeat
from sabot.table import administration, state
from sabot.table.dealer import Dealer
from sabot.table.events import TableOpened
from sabot.table.limits import Limits, for_spots, patched
from sabot.table.solo import require_not_own

StatusCommand = Callable[[state.Table, str, str | None], list[Event]]


class RuleChange(NamedTuple):
    # These settings replace those of the table, and the rest stay. With a `preset`, the rest come from the preset.
    rules: dict[str, Any]
    limits: Limits | None = None
    acknowledge: Collection[str] = ()
    reason: str | None = None


def open_table(
    service: Service,
    caller: Caller,
    wanted: TableOpened,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> TableView:
    if wanted.sandbox_seed and not caller.standing.is_sandbox:
        raise invalid("sandbox_seed", "is only for an operator that was created as a sandbox")
    opening = administration.open_table(
        wanted, service.dealer(caller.operator, wanted.table, wanted.sandbox_seed)
    )
    with suppress(Repeat):
        append_opening(service.store, caller.operator, opening, caller.key_id, idempotency, reason)
    # Build the answer from the log, so that a duplicate request gets the same answer.
    first, second = Rounds(service.store, caller.operator, wanted.table).stream.records(0, 2)
    return TableView(state.evolve(state.opened(event_of(first, TableOpened)), second.event), None)


def change_rules(
    service: Service, caller: Caller, table_id: str, change: RuleChange, idempotency: Idempotency | None
) -> TableView:
    def decide(seen: Snapshot, _: Dealer) -> list[Event]:
        require_not_own(table := seen.table)
        rules = build_rules(change.rules, table.rules)
        limits = change.limits or for_spots(table.limits, rules.pays)
        events = administration.change_rules(table, rules, limits, change.acknowledge, caller.key_id)
        return with_reconfiguration(table, events, change.reason)

    return _change_table(service, caller, table_id, idempotency, decide)


def change_limits(
    service: Service,
    caller: Caller,
    table_id: str,
    changes: dict[str, Any],
    reason: str,
    idempotency: Idempotency | None,
) -> TableView:
    def decide(seen: Snapshot, _: Dealer) -> list[Event]:
        require_not_own(table := seen.table)
        events = administration.change_limits(table, patched(table.limits, changes), caller.key_id)
        return with_reconfiguration(table, events, reason)

    return _change_table(service, caller, table_id, idempotency, decide)


def end_shoe(
    service: Service,
    caller: Caller,
    table_id: str,
    shoe: int | None,
    reason: str,
    idempotency: Idempotency | None,
) -> TableView:
    def decide(seen: Snapshot, _: Dealer) -> list[Event]:
        return administration.end_shoe(seen.table, shoe, reason, caller.key_id)

    return _change_table(service, caller, table_id, idempotency, decide)


def change_status(
    service: Service,
    caller: Caller,
    table_id: str,
    command: StatusCommand,
    reason: str | None,
    idempotency: Idempotency | None,
) -> TableView:
    def decide(seen: Snapshot, _: Dealer) -> list[Event]:
        # A player cannot get a second table of the same game.
        if command is administration.close:
            require_not_own(seen.table)
        return command(seen.table, caller.key_id, reason)

    return _change_table(service, caller, table_id, idempotency, decide)


def rename_table(
    service: Service,
    caller: Caller,
    table_id: str,
    name: str,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> TableView:
    def decide(seen: Snapshot, _: Dealer) -> list[Event]:
        require_not_own(seen.table)
        return administration.rename(seen.table, name, caller.key_id, reason)

    return _change_table(service, caller, table_id, idempotency, decide)


def _change_table(
    service: Service, caller: Caller, table_id: str, idempotency: Idempotency | None, decide: Decision
) -> TableView:
    """Carry out a command, and then the duties that follow from it."""
    carry_out(service, caller.operator, table_id, idempotency, decide)
    do_duties(service, caller.operator, table_id)
    return read_table(service, caller, table_id)
