"""Gathers a period's report while an audit runs. A bet belongs to the period in which it was placed."""

from collections import Counter, defaultdict
from collections.abc import Sized
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import msgspec

from sabot import canonical
from sabot.audit.checks.bets import ReplayedBet
from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.checks.voids import VoidAudit
from sabot.audit.explain.extent import Extent
from sabot.audit.explain.search import Period
from sabot.audit.report import Report
from sabot.audit.rulebook import describe_rules
from sabot.audit.verdict import scope as scope_of
from sabot.event import Event
from sabot.game.coup import Coup
from sabot.game.odds import exact_odds, gain_of
from sabot.game.payouts import paying_line
from sabot.house import events as house
from sabot.house.accounts import movement
from sabot.house.currencies import EXPONENTS
from sabot.lab.coverage import why_not_covered
from sabot.lab.findings import PeriodFindings
from sabot.lab.report import BeyondSlice, Day, Entry, Held, LargeWin, PeriodReport, SignificantEvent, Totals
from sabot.lab.returns import ReturnTally
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.solo import GAME

MAX_ROWS = 10_000

_SIGNIFICANT: tuple[type[Event], ...] = (
    *house.HOUSE_EVENTS,
    house.BalanceAdjusted,
    house.LogResumed,
    e.TableOpened,
    e.RulesChanged,
    e.TableRenamed,
    e.StatusChange,
    e.RoundVoided,
    e.RoundAbandoned,
)
_LAST_DAY_MS = 253_402_000_000_000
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


class Scope(NamedTuple):
    period: Period = Period()
    zone: tzinfo = UTC
    player_id: str | None = None
    # A bet that wins this many major units more than it staked is a large win.
    large_win: int = 1000


class Reporter(Observer):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._totals: dict[str, Totals] = {}
        self._days: dict[tuple[str, str], Day] = {}
        self._returns: dict[tuple[str, str], ReturnTally] = defaultdict(ReturnTally)
        self._voids = VoidAudit()
        self._extent, self._goes_on_at = Extent(), Period().end
        # Each with its stream.
        self._held: list[tuple[str, Held]] = []
        self._large_wins: list[LargeWin] = []
        self._significant: list[SignificantEvent] = []
        self._history: list[Entry] = []
        self._omitted = 0

    def _totals_in(self, currency: str) -> Totals:
        return self._totals.setdefault(currency, Totals(currency))

    def _is_wanted(self, player_id: str) -> bool:
        return self._scope.player_id in (None, player_id)

    def on_record(self, stream: str, record: Record) -> None:
        self._extent.on_record(stream, record)
        if self._scope.period.end - 1 <= record.at < self._goes_on_at:
            self._goes_on_at = record.at
        if not self._scope.period.holds(record.at):
            return
        event, name = record.event, stream.split("/", 3)[3]
        if isinstance(event, house.CashierEvent) and self._is_wanted(event.player_id):
            totals = self._totals_in(event.currency)
            totals.deposited += event.amount * isinstance(event, house.MoneyDeposited)
            totals.withdrawn += event.amount * isinstance(event, house.MoneyWithdrawn)
            totals.adjusted += event.amount * isinstance(event, house.BalanceAdjusted)
        if self._scope.player_id:
            moved, ledger = movement(event), record.ledger
            if moved and ledger and moved.player_id == self._scope.player_id:
                money = (moved.currency, ledger.entry, moved.change, ledger.balance)
                self._history.append(Entry(record.at, name, record.seq, event.type, *money, _detail(event)))
        elif _is_significant(event) and self._has_room(self._significant):
            self._significant.append(
                SignificantEvent(record.at, name, record.seq, event.type, _detail(event))
            )

    def _has_room(self, rows: Sized) -> bool:
        self._omitted += len(rows) >= MAX_ROWS
        return len(rows) < MAX_ROWS

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        if self._scope.period.holds(round_.opened_at) and not self._scope.player_id:
            self._voids.on_void(round_, coup)

    def on_round(self, round_: ReplayedRound) -> None:
        self._extent.on_round(round_)
        if self._scope.period.holds(round_.opened_at) and not self._scope.player_id:
            self._voids.on_round(round_)
        period, table = self._scope.period, round_.stream.rpartition("/")[2]
        bets = [bet for bet in round_.bets.bets.values() if self._is_wanted(bet.placed.player_id)]
        held: dict[str, Held] = {}
        for bet in bets:
            if bet.at < period.end and (bet.ended_at is None or bet.ended_at >= period.end):
                row = held.setdefault(
                    bet.placed.currency, Held(table, round_.number, bet.placed.currency, 0, 0)
                )
                row.bets, row.staked = row.bets + 1, row.staked + bet.placed.stake
        self._held += ((round_.stream, row) for row in held.values())
        if round_.status == "resolved" and round_.coup.size >= 4:
            self._add_play(
                round_, table, [bet for bet in bets if period.holds(bet.at) and round_.bets.owed(bet.placed)]
            )

    def _add_play(self, round_: ReplayedRound, table: str, bets: list[ReplayedBet]) -> None:
        rules, by_spot = round_.shoe.rules, defaultdict[tuple[str, str], Counter[str]](Counter)
        for bet in bets:
            if bet.settled is None:
                continue
            placed, paid = bet.placed, bet.settled.payout
            day = (
                datetime.fromtimestamp(min(bet.at, _LAST_DAY_MS) / 1000, self._scope.zone).date().isoformat()
            )
            totals = self._totals_in(placed.currency)
            for row in (totals, self._days.setdefault((day, placed.currency), Day(day, placed.currency))):
                row.bets, row.staked, row.paid = row.bets + 1, row.staked + placed.stake, row.paid + paid
            totals.house_result += placed.stake - paid
            for spot, stake in placed.wagers.items():
                payout = bet.settled.payouts.get(spot, 0)
                by_spot[placed.currency, spot].update(wagers=1, staked=stake, paid=payout)
                if spot == "banker" and paying_line(rules, round_.coup, spot) == "win":
                    totals.commission += max(2 * stake - payout, 0)
            is_large = paid - placed.stake >= self._scope.large_win * 10 ** EXPONENTS.get(placed.currency, 0)
            if is_large and self._has_room(self._large_wins):
                who = (placed.bet, placed.player_id, placed.currency)
                self._large_wins.append(LargeWin(bet.at, table, round_.number, *who, placed.stake, paid))
        for (currency, spot), sums in by_spot.items():
            self._returns[currency, spot].add_round(
                exact_odds(rules).spots[spot], gain_of(rules, round_.coup, spot), **sums
            )

    def _split_held(self, audited: Report) -> tuple[list[Held], list[BeyondSlice]]:
        held, beyond, cut_at = list[Held](), list[BeyondSlice](), self._extent.cut_rounds(audited)
        period = self._scope.period
        is_after_sources = period.start > (audited.last_at or 0)
        # Up to a manifest's time, a round that the sources leave unsettled was so.
        is_known = audited.coverage != "partial" and period.end <= (audited.last_at or 0)
        for stream, row in self._held:
            if is_after_sources or (
                not is_known and cut_at.get((stream, row.round), period.end) < period.end
            ):
                beyond.append(BeyondSlice(*msgspec.structs.astuple(row)))
            else:
                held.append(row)
        return held, beyond

    def finish(self, audited: Report, strict: bool = False) -> PeriodReport:
        scope, voids = self._scope, self._voids.summary()
        spots = [tally.row(*key) for key, tally in sorted(self._returns.items())]
        alerts = [
            f"{row.spot} in {row.currency} returned {row.actual_return:.2f}%, outside {row.low:.2f}% to {row.high:.2f}%"
            for row in spots
            if row.status == "ALERT"
        ]
        alerts += [
            f"voids in {code} saved the house more than chance explains"
            for code, each in voids.totals.items()
            if each.suspicious
        ]
        about = msgspec.to_builtins(scope_of(audited))
        if (cancellations := msgspec.to_builtins(self._voids.cancellations()))["suspicious"]:
            alerts.append("cancelled bets saved the house more than chance explains")
        findings = PeriodFindings(audited, scope.period, self._extent.resumptions)
        own, (held, beyond) = findings.report, self._split_held(audited)
        not_covered = why_not_covered(self._extent, scope.period, audited, scope.zone, self._goes_on_at)
        return PeriodReport(
            start=scope.period.start or None,
            end=None if scope.period.end == Period().end else scope.period.end,
            time_zone=str(scope.zone),
            player_id=scope.player_id,
            verdict="pass" if own.passes(strict=strict) and not (strict and not_covered) else "fail",
            findings=len(own.findings),
            unchecked=[f"{gap.stream}: {gap.message}" for gap in own.unchecked],
            empty=not (self._totals or voids.count or self._held or self._significant or self._history),
            alerts=alerts,
            totals=[self._totals[code] for code in sorted(self._totals)],
            days=[self._days[key] for key in sorted(self._days)],
            spots=spots,
            voids=voids,
            held=held,
            large_wins=sorted(self._large_wins, key=lambda row: row.at),
            significant_events=sorted(self._significant, key=lambda row: row.at),
            omitted=self._omitted,
            history=sorted(self._history, key=lambda row: (row.at, row.currency, row.entry)),
            covered=not_covered is None,
            not_covered=not_covered,
            coverage=about["coverage"],
            from_=about["from"],
            to=about["to"],
            witnessed_until=audited.witnessed_until,
            operator=about["operator"],
            verifier=about["verifier"],
            finding_details=msgspec.to_builtins(own.findings),
            unchecked_details=msgspec.to_builtins(own.unchecked),
            findings_in_other_periods=msgspec.to_builtins(findings.elsewhere),
            beyond_slice=beyond,
            cancellations=cancellations,
            cannot_prove=list(about["cannot_prove"]),
        )


def _is_significant(event: Event) -> bool:
    if isinstance(event, e.BetSettled):
        return event.late
    # A player's own table only repeats what its game has done.
    if getattr(event, "by", None) == GAME or (isinstance(event, e.TableOpened) and event.player_id):
        return False
    return event.reason != "finished" if isinstance(event, e.ShoeRetired) else isinstance(event, _SIGNIFICANT)


def _detail(event: Event) -> str:
    if isinstance(event, house.TableReconfigured):
        return f"table {event.table}; by {event.by}" + (f"; reason {event.reason}" if event.reason else "")
    shown = {name: value for name, value in msgspec.to_builtins(event).items() if name not in _LEFT_OUT}
    if isinstance(event, e.TableOpened | e.RulesChanged):
        shown["rules"] = describe_rules(event.rules)
    return "; ".join(
        f"{name} {value if isinstance(value, str) else canonical.encode(value).decode()}"
        for name, value in shown.items()
    )
