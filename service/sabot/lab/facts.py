"""What a report must know from before its period: currencies, thresholds, keys' names and the settings in force.

A period's slices lack most of that, so the whole house stream can be given first. An event may then come twice.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from sabot import canonical
from sabot.audit.checks.observer import Observer
from sabot.audit.rulebook import describe_rules
from sabot.event import Event
from sabot.house import events as h
from sabot.house.currencies import EXPONENTS
from sabot.log.lines import Record
from sabot.log.streams import HOUSE, name_of, table_of
from sabot.log.times import parse_zone
from sabot.office.journal import Change, Values, change_of, setting_of
from sabot.table import events as e
from sabot.table.solo import game_of, is_own

_PLAY = {e.BetPlaced, e.BetSettled, e.CardDrawn}


@dataclass
class TableFacts:
    currency: str | None = None
    opened_at: int | None = None
    # The latest that the sources show, with its time.
    status: tuple[int, str | None] = (0, None)
    # By the hash of the rules: when the table was first given them. None stands for its opening.
    rules_since: dict[str, int | None] = field(default_factory=dict)
    rules_now: str | None = None


class Facts(Observer):
    def __init__(self, player_id: str | None = None) -> None:
        self._player_id = player_id
        self.time_zone = "UTC"
        self.own_exponents: dict[str, int] = {}
        self.key_names: dict[str, str] = {}
        self.thresholds: dict[str, list[tuple[int, h.ThresholdsSet]]] = {}
        # Only those of `player_id`.
        self.protections: list[tuple[int, h.ProtectionChanged]] = []
        self.tables = defaultdict[str, TableFacts](TableFacts)
        self._house_seq = 0
        self._from_start: set[str] = set()
        # By setting: its values after each `seq`.
        self._settings: dict[str, list[tuple[int, Values]]] = {}

    @property
    def knows_house(self) -> bool:
        return HOUSE in self._from_start

    def exponent_of(self, currency: str) -> int | None:
        return EXPONENTS.get(currency, self.own_exponents.get(currency))

    def on_record(self, stream: str, record: Record) -> None:
        if type(record.event) in _PLAY:
            return
        name = name_of(stream)
        if table := table_of(name):
            if isinstance(record.event, e.RoundOpened):
                self._see_status(game_of(table), record.at, "active")
            elif not is_own(table):
                self._learn_of_table(name, table, record)
        elif name == HOUSE and record.seq > self._house_seq:
            self._house_seq = record.seq
            self._learn_of_house(record.at, record.event)
            self._remember(name, record)

    def _see_status(self, table: str, at: int, status: str) -> None:
        if at >= self.tables[table].status[0]:
            self.tables[table].status = at, status

    def _learn_of_table(self, stream: str, table: str, record: Record) -> None:
        event = record.event
        if isinstance(event, e.TableOpened):
            self.tables[table].currency, self.tables[table].opened_at = event.currency, record.at
            self._see_status(table, record.at, "active")
            self._settings[f"name of table {table}"] = [(record.seq, {"name": event.name})]
        elif isinstance(event, e.StatusChange):
            self._see_status(table, record.at, event.status)
        self._remember(stream, record)

    def _learn_of_house(self, at: int, event: Event) -> None:
        match event:
            case h.TimeZoneSet():
                with suppress(ValueError):
                    self.time_zone = str(parse_zone(event.time_zone))
            case h.CurrencyAdded() if 0 <= event.exponent <= 18:
                self.own_exponents.setdefault(event.currency, event.exponent)
            case h.KeyIssued() | h.KeyNamed() if event.name:
                self.key_names[event.key_id] = event.name
            case h.ThresholdsSet():
                self.thresholds.setdefault(event.currency, []).append((at, event))
            case h.ProtectionChanged() if event.player_id == self._player_id:
                self.protections.append((at, event))
            case h.TableRegistered() if not is_own(event.table):
                self.tables[event.table].opened_at = at
            case h.TableReconfigured():
                table = self.tables[event.table]
                table.rules_now = canonical.digest(event.after.rules)
                table.rules_since.setdefault(canonical.digest(event.before.rules), None)
                table.rules_since.setdefault(table.rules_now, at)

    def _remember(self, stream: str, record: Record) -> None:
        if record.seq == 1:
            self._from_start.add(stream)
        if (change := _change_of(stream, record.event)) and change.setting:
            values = self._settings.setdefault(setting_of(change), [])
            values.append((record.seq, (values[-1][1] if values else {}) | change.after))

    def change_at(self, stream: str, record: Record) -> tuple[Change | None, bool]:
        """What an event has changed, and whether the values before it are known."""
        change = _change_of(stream, record.event)
        if change is None or not change.setting or isinstance(record.event, e.TableOpened | h.KeyIssued):
            return change, True
        for seq, values in reversed(self._settings.get(setting_of(change), [])):
            if seq < record.seq:
                return change._replace(before={name: values.get(name) for name in change.after}), True
        return (change, True) if stream in self._from_start else (change._replace(before=None), False)

    def forget_earlier_values(self) -> None:
        for values in self._settings.values():
            del values[:-1]


def _change_of(stream: str, event: Event) -> Change | None:
    """The journal has a table's rules and limits from the house stream, which a report on one table may lack."""
    if not isinstance(event, e.TableOpened | e.RulesChanged | e.LimitsChanged):
        return change_of(stream, event)
    rules = {} if isinstance(event, e.LimitsChanged) else {"rules": describe_rules(event.rules)}
    return Change(
        f"table {table_of(stream)}", rules | {"limits": msgspec.to_builtins(event.limits)}, None, "terms"
    )
