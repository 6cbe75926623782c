"""Significant events: every change, with who made it, why, and the values before and after."""

import msgspec

from sabot import canonical
from sabot.audit.rulebook import describe_rules
from sabot.event import Event
from sabot.house import events as house
from sabot.house.wallet import TransferClosed
from sabot.lab.facts import Facts
from sabot.lab.report import SignificantEvent
from sabot.log.lines import Record
from sabot.log.streams import table_of
from sabot.office.journal import Change, values_of
from sabot.table import events as e
from sabot.table.solo import GAME

_SIGNIFICANT: tuple[type[Event], ...] = (
    *house.HOUSE_EVENTS,
    house.Adjustment,
    house.LogResumed,
    e.TableOpened,
    e.RulesChanged,
    e.LimitsChanged,
    e.TableRenamed,
    e.StatusChange,
    e.RoundVoided,
    e.RoundAbandoned,
    e.ShoeEnded,
)
_LEFT_OUT = (
    "request",
    "checkpoint",
    "offsets",
    "endorsement",
    "seed",
    "key_hash",
    "sealed_key",
    "public_key",
    "next_sealed_key",
    "next_public_key",
    "operator_key",
)


def is_significant(event: Event) -> bool:
    if isinstance(event, e.BetSettled):
        return event.late
    if isinstance(event, TransferClosed):
        return event.by is not None
    # A player's own table only repeats what its game has done.
    if getattr(event, "by", None) == GAME or (isinstance(event, e.TableOpened) and event.player_id):
        return False
    return event.reason != "finished" if isinstance(event, e.ShoeRetired) else isinstance(event, _SIGNIFICANT)


def table_in(stream: str, event: Event) -> str | None:
    return table_of(stream) or getattr(event, "table", None)


def describe(stream: str, record: Record, facts: Facts) -> SignificantEvent:
    event, (change, is_known) = record.event, facts.change_at(stream, record)
    table = table_in(stream, event)
    change = change or Change(f"table {table}" if table else "house", values_of(event))
    return SignificantEvent(
        record.at,
        stream,
        record.seq,
        event.type,
        detail_of(event),
        change.subject,
        before=change.before,
        after={name: value for name, value in change.after.items() if name not in _LEFT_OUT},
        before_unknown=not is_known,
        **{name: getattr(event, name, None) for name in ("by", "reason", "approval", "currency")},
    )


def complete(row: SignificantEvent, facts: Facts) -> SignificantEvent:
    """Add what later events can tell: the key's present name, and the table's currency."""
    table = facts.tables.get((row.subject or "").removeprefix("table "))
    currency = row.currency or (table.currency if table else None)
    return msgspec.structs.replace(row, by_name=facts.key_names.get(row.by or ""), currency=currency)


def detail_of(event: Event) -> str:
    if isinstance(event, house.TableReconfigured):
        return f"table {event.table}; by {event.by}" + (f"; reason {event.reason}" if event.reason else "")
    shown = {name: value for name, value in msgspec.to_builtins(event).items() if name not in _LEFT_OUT}
    if isinstance(event, e.TableOpened | e.RulesChanged):
        shown["rules"] = describe_rules(event.rules)
    return "; ".join(
        f"{name} {value if isinstance(value, str) else canonical.encode(value).decode()}"
        for name, value in shown.items()
    )
