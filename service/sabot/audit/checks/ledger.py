"""Checks that every balance follows from its account's entries, across streams read in any order.

An account's entries are spread over several streams. Consecutive entries in one stream are joined into an
`EntryRange` and saved in the scratch space. At the end, each account's ranges must form one chain that starts at
entry 1 with a balance of 0.

`LedgerAudit` sees every event of every stream, so it also passes them to each operator's `Books`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sabot.audit.checks.books import Books
from sabot.audit.checks.halves import Reading
from sabot.audit.checks.money import total
from sabot.audit.checks.player_limits import check_player_limits
from sabot.audit.report import Examiner, Fault, Gap, Report
from sabot.audit.scratch import EntryRange, Scratch
from sabot.house.accounts import CHANGES
from sabot.log.lines import Record

_MAX_NAMED = 3


@dataclass(slots=True)
class _OpenRange:
    start: EntryRange
    entry: int
    balance: int
    at: int

    def closed(self) -> EntryRange:
        return self.start._replace(last_entry=self.entry, balance_after=self.balance, last_at=self.at)


class LedgerAudit:
    def __init__(self, report: Report, scratch: Scratch) -> None:
        self._report = report
        self._scratch = scratch
        self._books: dict[str, Books] = {}
        # The stream that is being read, and its ranges by player and currency.
        self._reading: Reading | None = None
        self._open: dict[tuple[str, str], _OpenRange] = {}
        # Each account's last entry and balance, once `finish` has run.
        self.balances: dict[str, tuple[int, int]] = {}

    def check(self, operator: str, record: Record, examiner: Examiner) -> None:
        event: Any = record.event
        reading, kind = self._reading, type(event)
        if reading is None or reading.examiner is not examiner:
            reading = self._turn_to(operator, examiner)
        if record.seq == reading.seq + 1:
            reading.seq, reading.at = record.seq, record.at
        if handler := reading.handlers.get(kind):
            handler(reading, record, event)
        change_of, ledger = CHANGES.get(kind), record.ledger
        if change_of is None or ledger is None:
            if change_of or ledger:
                state = "lacks its" if change_of else "moves no money but has a"
                examiner.find(Fault.WRONG_BALANCE, f"the {record.event.type} event {state} ledger entry")
            return
        change = change_of(event)
        account, before = (event.player_id, event.currency), ledger.balance - change
        run = self._open.get(account)
        if run:
            if run.entry + 1 == ledger.entry and run.balance == before:
                run.entry, run.balance, run.at = ledger.entry, ledger.balance, record.at
                return
            if ledger.entry < run.entry:
                message = f"entry {ledger.entry} of {event.player_id} comes after entry {run.entry}"
                examiner.find(Fault.WRONG_BALANCE, message, at_stake={event.currency: abs(change)})
            self._scratch.add_range(run.closed())
        where = (examiner.stream, record.seq, examiner.round, record.at)
        start = EntryRange(
            " ".join((operator, *account)), ledger.entry, before, 0, 0, record.at, *where, change
        )
        self._open[account] = _OpenRange(start, ledger.entry, ledger.balance, record.at)

    def _turn_to(self, operator: str, examiner: Examiner) -> Reading:
        self.close_ranges()
        if operator not in self._books:
            self._books[operator] = Books(operator, self._report, self._scratch)
        self._reading = self._books[operator].reading(examiner)
        return self._reading

    def move_on(self) -> None:
        for books in self._books.values():
            books.move_on()

    def close_ranges(self) -> None:
        while self._open:
            self._scratch.add_range(self._open.popitem()[1].closed())

    def finish(self, complete_to: Mapping[str, int], periods: Mapping[str, range]) -> None:
        """Join each account's ranges.

        `complete_to` gives, for each stream, the `seq` up to which a manifest proves that the audit has seen every
        earlier entry. `periods` gives, for each operator, the time in which it has seen every entry.
        """
        self.close_ranges()
        incomplete = self._join_all(complete_to, periods)
        for (operator, _), halves in groupby(self._scratch.odd_halves(), key=lambda half: half[:2]):
            self._books[operator].check_halves(halves, complete_to, periods.get(operator, range(0)))
        for account, usages in groupby(self._scratch.usages(), key=lambda usage: usage.account):
            # An entry that was not given could be a win or a refund, which leaves room under a limit.
            if account not in incomplete:
                house = self._books[account.partition(" ")[0]].house
                check_player_limits(account, usages, house, self._report, self._scratch)
        for books in self._books.values():
            books.finish(complete_to)

    def _join_all(self, complete_to: Mapping[str, int], periods: Mapping[str, range]) -> set[str]:
        """Returns the accounts that lack entries."""
        unproven: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
        for account, ranges in groupby(self._scratch.ranges(), key=lambda run: run.account):
            missing, unexplained = self._join(
                account, ranges, complete_to, periods.get(account.partition(" ")[0], range(0))
            )
            if missing:
                unproven[account.partition(" ")[0]].append((account, missing, unexplained))
            else:
                self._report.checked["accounts"] += 1
        for operator, accounts in unproven.items():
            named = ", ".join(
                f"{account.partition(' ')[2]} lacks {missing} of {self.balances[account][0]}"
                for account, missing, _ in accounts[:_MAX_NAMED]
            ) + (", and more" if len(accounts) > _MAX_NAMED else "")
            message = f"{len(accounts)} balance(s) rest on entries that are in no export given: {named}"
            at_stake = total((account.split(" ", 2)[2], amount) for account, _, amount in accounts if amount)
            examiner = Examiner(self._report, operator, self._scratch)
            if operator in periods:
                message = (
                    f"{len(accounts)} balance(s) rest on entries outside the period, and are taken as given"
                )
                examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message, routine=True)
            else:
                examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message, at_stake=at_stake)
        return {account for accounts in unproven.values() for account, _, _ in accounts}

    def _join(
        self, account: str, ranges: Iterable[EntryRange], complete_to: Mapping[str, int], period: range
    ) -> tuple[int, int]:
        """Check that an account's ranges form a chain.

        Returns the number of missing entries that could be in exports that were not given, and the money that they
        moved.
        """
        _, player_id, currency = account.split(" ", 2)
        entry = balance = missing = unexplained = at = 0
        for run in ranges:
            examiner = Examiner(self._report, run.stream, self._scratch, run.seq, run.round)
            off_by = {currency: abs(run.balance_before - balance)}
            if run.first_entry == entry + 1 or run.balance_before < 0:
                due, recorded = balance + run.change, run.balance_before + run.change
                examiner.agrees(Fault.WRONG_BALANCE, f"the balance of {player_id}", due, recorded, off_by)
            elif (
                run.first_entry <= entry
                or run.seq <= complete_to.get(run.stream, 0)
                or (entry and at in period and run.at in period)
            ):
                examiner.agrees(
                    Fault.WRONG_BALANCE, f"the next entry of {player_id}", entry + 1, run.first_entry, off_by
                )
            else:
                missing += run.first_entry - entry - 1
                unexplained += off_by[currency]
            if run.at < at:
                message = f"entry {run.first_entry} of {player_id} is earlier than the entry before it"
                examiner.find(Fault.TIME_RUNS_BACKWARDS, message, at, run.at)
            entry, balance, at = run.last_entry, run.balance_after, run.last_at
        self.balances[account] = (entry, balance)
        return missing, unexplained
