"""The reports of each day, month and year, gathered while a continued audit runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TypeVar

from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.explain.search import Period
from sabot.audit.report import Finding, Report, Unchecked
from sabot.game.coup import Coup
from sabot.house.events import LogResumed
from sabot.lab.facts import Facts
from sabot.lab.report import PeriodReport
from sabot.lab.reporter import Reporter
from sabot.lab.scope import LargeWins, Scope
from sabot.lab.takings import Takings
from sabot.log.lines import Record

# An event that is dated further back than this gets no report, so that a false time cannot ask for millions.
MAX_DAYS = 7320
_DAY = timedelta(1)
T = TypeVar("T")


@dataclass
class _Page:
    period: Period
    reporter: Reporter
    # What the auditor has accepted since it was opened.
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Unchecked] = field(default_factory=list)
    has_changed: bool = True


class Calendar(Observer):
    """Pages are named 2026-12-31, 2026-12 and 2026. One stays until its time is over and its money has arrived."""

    def __init__(self, zone: tzinfo, large_win: LargeWins) -> None:
        self._zone, self._large_win = zone, large_win
        # These follow the whole history, so the pages share them.
        self._facts, self._takings = Facts(), Takings(Scope(zone=zone))
        self._pages: dict[str, _Page] = {}
        # Every day in this time has had its pages. It can grow backwards until the first `move_on`.
        self._start = self._end = self._earliest = 0
        # By stream: the day of its latest event, and that day's pages.
        self._today: dict[str, tuple[Period, list[_Page]]] = {}
        self._at = 0
        # Once the audit is being finished: the pages that a later period can still change.
        self._awaited: set[str] | None = None

    def expect(self, end: int) -> None:
        """Call before a period is read."""
        if not self._end:
            self._start, self._earliest = end, max(end - MAX_DAYS * 86_400_000, 0)
        self._open(self._end or end - 1, end - 1)
        self._end = end

    def _date(self, at: int) -> date:
        return datetime.fromtimestamp(at // 1000, self._zone).date()

    def _days(self, first_at: int, last_at: int) -> Iterator[date]:
        first = self._date(first_at)
        return (first + number * _DAY for number in range((self._date(last_at) - first).days + 1))

    def _period(self, first: date, after: date) -> Period:
        return Period(
            *(int(datetime.combine(day, time(), self._zone).timestamp()) * 1000 for day in (first, after))
        )

    def _open(self, first_at: int, last_at: int) -> None:
        for day in self._days(first_at, last_at):
            month, year = day.replace(day=1), date(day.year, 1, 1)
            spans = (
                (day, day + _DAY),
                (month, (month + 31 * _DAY).replace(day=1)),
                (year, date(day.year + 1, 1, 1)),
            )
            for name, span in zip(_names(day), spans, strict=True):
                if name not in self._pages:
                    period = self._period(*span)
                    scope = Scope(period, self._zone, None, self._large_win)
                    self._pages[name] = _Page(period, Reporter(scope, self._facts, self._takings))

    def _names_between(self, first_at: int, last_at: int) -> set[str]:
        first_at, last_at = max(first_at, self._start), min(last_at, self._end - 1)
        days = self._days(first_at, last_at) if first_at <= last_at else ()
        return {name for day in days for name in _names(day)} & self._pages.keys()

    def _changing(self, names: Iterable[str]) -> Iterator[Reporter]:
        for page in map(self._pages.__getitem__, names):
            page.has_changed |= self._awaited is None
            yield page.reporter

    def _names_of(self, day: str) -> set[str]:
        return {day, day[:7], day[:4]} & self._pages.keys()

    def _share_takings(self) -> None:
        for row, sums in self._takings.take():
            for reporter in self._changing(self._names_of(row.day)):
                reporter.sums.add(row, sums)

    def on_record(self, stream: str, record: Record) -> None:
        self._facts.on_record(stream, record)
        self._takings.on_record(stream, record)
        self._at, (day, pages) = record.at, self._today.get(stream, (Period(0, 0), []))
        if not day.holds(record.at) and self._earliest <= record.at < self._end:
            if record.at < self._start:
                self._open(record.at, self._start - 1)
                self._start = record.at
            # The event after a day shows whether a later restore can have lost part of that day.
            before, today = pages, self._date(record.at)
            own = [self._pages[name] for name in _names(today) if name in self._pages]
            self._today[stream] = self._period(today, today + _DAY), own
            pages = own + [page for page in before if not page.period.holds(record.at)]
        for page in self._pages.values() if type(record.event) is LogResumed else pages:
            page.reporter.on_record(stream, record)
        if self._takings.is_full:
            self._share_takings()

    def on_round(self, round_: ReplayedRound) -> None:
        bets = round_.bets.bets.values()
        if self._awaited is not None:
            for at in {round_.opened_at, *(bet.at for bet in bets)}:
                self._awaited |= self._names_between(at, at)
        if bets:
            last_at = self._at if self._awaited is None else self._end
            for reporter in self._changing(self._names_between(round_.opened_at, last_at)):
                reporter.on_round(round_)

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        names = self._names_between(round_.opened_at, round_.opened_at)
        if self._awaited is not None:
            self._awaited |= names
        for reporter in self._changing(names):
            reporter.on_void(round_, coup)

    def on_early_end(self, round_: ReplayedRound, coup: Coup | None) -> None:
        for reporter in self._changing(self._names_between(self._at, self._at)):
            reporter.on_early_end(round_, coup)

    def close(self) -> None:
        """Call on a copy, just before its audit is finished."""
        self._share_takings()
        self._awaited = {name for day in self._takings.open_days() for name in self._names_of(day)}

    def reports(self, audited: Report, days_only: bool, made_at: int) -> Iterator[tuple[str, PeriodReport]]:
        """Each report that is new or has changed. Call after `close`."""
        for name, page in sorted(self._pages.items()):
            if page.has_changed and not (days_only and name.count("-") < 2):
                view = replace(
                    audited,
                    findings=_joined(page.findings, audited.findings),
                    unchecked=_joined(page.gaps, audited.unchecked),
                    coverage="partial" if audited.coverage == "partial" else "period",
                    first_at=page.period.start,
                    last_at=min(page.period.end, self._end),
                )
                yield name, page.reporter.finish(view, page.period.end <= self._end, made_at)

    def move_on(self, closed: "Calendar", audited: Report) -> None:
        """`closed` is the copy that gave the reports of `audited`."""
        self._share_takings()
        gaps = [gap for gap in audited.unchecked if not gap.routine]
        for name, page in list(self._pages.items()):
            if page.has_changed:
                page.findings, page.gaps = _joined(page.findings, audited.findings), _joined(page.gaps, gaps)
            page.has_changed = page.period.end > self._end
            if not (page.has_changed or name in (closed._awaited or ())):
                del self._pages[name]
        self._earliest, self._today = self._end, {}
        self._facts.forget_earlier_values()
        self._takings.merge_before(min([self._end, *(page.period.end for page in self._pages.values())]))


def _names(day: date) -> tuple[str, str, str]:
    return (name := day.isoformat()), name[:7], name[:4]


def _joined(earlier: list[T], later: list[T]) -> list[T]:
    return earlier + [each for each in later if each not in earlier]
