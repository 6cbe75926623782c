"""The journal: each change that staff or a player made, what it concerns, and the values that it set."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from sabot.event import Event
from sabot.house import approvals as a
from sabot.house import events as h
from sabot.house.wallet import TransferClosed
from sabot.log.lines import Record
from sabot.log.streams import table_of
from sabot.table import events as e
from sabot.table.solo import GAME, game_of

EVERYTHING = "all"
CURSOR = r"[0-9]{13}-[0-9]{16}-[a-z0-9_/-]{1,70}"

Values = dict[str, Any]

# The reader has these in other fields, or has no use for them.
_LEFT_OUT = {
    "by",
    "reason",
    "request",
    "key_hash",
    "offsets",
    "sealed_key",
    "next_sealed_key",
    "endorsement",
    "checkpoint",
}


class Change(NamedTuple):
    # Such as `table main`, `player ann`, `key ID` or `house`.
    subject: str
    after: Values
    # The values before the setting's first change. None for something new.
    before: Values | None = None
    # If set, the values before are those of the last change of the same subject and setting.
    setting: str | None = None


def values_of(event: Event, *without: str) -> Values:
    """Also the values that the log leaves out because they are the defaults."""
    fields = msgspec.structs.asdict(event).items()
    return {name: msgspec.to_builtins(value) for name, value in fields if name not in (*_LEFT_OUT, *without)}


def _of_table(subject: str, event: Event) -> Change | None:
    match event:
        case e.StatusChange():
            return Change(subject, {"status": event.status}, {"status": "active"}, "status")
        case e.TableRenamed():
            return Change(subject, {"name": event.name}, setting="name")
        case e.RoundVoided() | e.RoundAbandoned() | e.ShoeEnded():
            return Change(subject, values_of(event))
    return None


def _of_key(event: h.KeyIssued | h.KeyNamed | h.KeyRevoked) -> Change:
    subject, after = f"key {event.key_id}", values_of(event, "key_id")
    if isinstance(event, h.KeyRevoked):
        return Change(subject, after, {"expires_at": None}, "end")
    return Change(subject, after, setting="name")


def _of_house(event: Event) -> Change | None:
    match event:
        case h.TableReconfigured():
            return Change(f"table {event.table}", *msgspec.to_builtins((event.after, event.before)))
        case h.ProtectionChanged():
            return Change(f"player {event.player_id}", *msgspec.to_builtins((event.after, event.before)))
        case h.TableRegistered():
            return Change(f"table {event.table}", {})
        case h.KeyIssued() | h.KeyNamed() | h.KeyRevoked():
            return _of_key(event)
        case h.Adjustment() | a.AdjustmentRequested() | a.CorrectionRequested():
            return Change(f"player {event.player_id}", values_of(event, "player_id"))
        case a.Decision():
            return Change(f"approval {event.approval}", {}, setting="request")
        case h.ThresholdsSet():
            return Change(f"currency {event.currency}", values_of(event, "approval"), setting="thresholds")
        case h.PlaySuspended() | h.PlayResumed():
            return Change(
                "house", {"suspended": isinstance(event, h.PlaySuspended)}, {"suspended": False}, "play"
            )
        case h.TimeZoneSet():
            return Change("house", values_of(event), {"time_zone": "UTC"}, event.type)
        case h.PageConfigured():
            return Change("house", values_of(event), values_of(h.PageConfigured("")), event.type)
        case h.WalletConfigured():
            return Change("house", values_of(event), setting=event.type)
        case TransferClosed(by=str()):
            return Change("house", values_of(event))
    return Change("house", values_of(event)) if isinstance(event, (*h.HOUSE_EVENTS, h.LogResumed)) else None


def change_of(stream: str, event: Event) -> Change | None:
    """None for play, for deposits and withdrawals, and for an own table that only follows its game."""
    if (
        not (hasattr(event, "by") or isinstance(event, h.LogResumed | h.ClockStepped))
        or getattr(event, "by", None) == GAME
    ):
        return None
    table_id = table_of(stream)
    return _of_table(f"table {table_id}", event) if table_id else _of_house(event)


def cursor_of(stream: str, record: Record) -> str:
    return f"{record.at:013}-{record.seq:016}-{stream}"


def setting_of(change: Change) -> str:
    return f"{change.setting} of {change.subject}"


def entries_of(stream: str, record: Record) -> Iterator[str]:
    """The index's entries for an event: each list that holds it, a tab, and its cursor."""
    if change := change_of(stream, record.event):
        lists = {EVERYTHING, change.subject, *[setting_of(change)] * bool(change.setting)}
        if isinstance(record.event, a.Request):
            lists.add(f"request of approval {record.event.approval}")
        if table_id := table_of(stream):
            lists.add(f"table {game_of(table_id)}")
        yield from (f"{each}\t{cursor_of(stream, record)}" for each in lists)
