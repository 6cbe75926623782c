"""Holds each table's rules and limits to the house stream, and an own table's to its game (docs/books.md)."""

from collections import Counter

from sabot import canonical
from sabot.audit.checks.halves import Halves, Reading
from sabot.audit.checks.house import HouseAudit
from sabot.audit.checks.solo import check_own_table
from sabot.audit.report import Fault
from sabot.house.events import TableReconfigured, TableSettings
from sabot.log.lines import Record
from sabot.log.streams import HOUSE, table_stream
from sabot.table import events as e
from sabot.table.solo import game_of, is_own


class ReconfigurationAudit:
    def __init__(self, house: HouseAudit, halves: Halves) -> None:
        self._house, self._halves = house, halves
        # These two are by a table's stream.
        self._opened: dict[str, e.TableOpened] = {}
        self._settings: dict[str, TableSettings] = {}
        # How many changes one stream has logged that the other must log too.
        self._changes = Counter[tuple[str, str]]()

    def in_house(self, reading: Reading, record: Record, event: TableReconfigured) -> None:
        self._add_change(reading, record, table_stream(event.table), [event.before, event.after, event.by])

    def _add_change(self, reading: Reading, record: Record, other: str, terms: list[object]) -> None:
        self._changes[reading.name, other] += 1
        table = (other if reading.name == HOUSE else reading.name).partition("/")[2]
        what = f"change {self._changes[reading.name, other]} of table {table}"
        self._halves.add(reading, record, other, what, canonical.digest(terms))

    def at_table(
        self, reading: Reading, record: Record, event: e.TableOpened | e.RulesChanged | e.LimitsChanged
    ) -> None:
        house, examiner, before = self._house, reading.examiner, self._settings.get(reading.name)
        is_unbroken = reading.seq == record.seq
        house.check_currencies(event.limits.other_currencies, record.at, examiner)
        house.check_authority(record, examiner)
        if not isinstance(event, e.LimitsChanged):
            rules = event.rules
        elif before and is_unbroken:
            rules = before.rules
        else:
            # A slice can leave out the table's latest rules.
            return
        settings = self._settings[reading.name] = TableSettings(rules, event.limits)
        if isinstance(event, e.TableOpened):
            self._open(reading, record, event, settings)
        elif is_unbroken:
            self._add_change(reading, record, HOUSE, [before, settings, event.by])
        if (own := self._opened.get(reading.name)) and own.player_id:
            game = self._opened.get(table_stream(game_of(own.table)))
            check_own_table(house, own, settings, game, record.at, examiner)

    def _open(self, reading: Reading, record: Record, event: e.TableOpened, settings: TableSettings) -> None:
        house = self._house
        self._opened[reading.name] = event
        if is_own(event.table) and not event.player_id:
            house.require(f"shared table {event.table}", record.at, reading.examiner)
        if event.solo:
            house.note_offer(event.table, settings, record.at)
        house.check_currencies([event.currency], record.at, reading.examiner)
        if event.sandbox_seed and not house.is_sandbox:
            message = "only a sandbox operator may have a sandbox table"
            house.accuse(0, reading.examiner, Fault.WRONG_SETTING, message)
