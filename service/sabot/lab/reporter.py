"""Gathers a period's report while an audit runs. A bet belongs to the period in which it was placed."""

from operator import attrgetter

import msgspec

from sabot.audit.checks.bets import ReplayedBet
from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.checks.voids import EarlyEndAudit, VoidAudit
from sabot.audit.explain.extent import Extent
from sabot.audit.explain.search import Period
from sabot.audit.report import Report
from sabot.audit.verdict import scope as scope_of
from sabot.game.coup import Coup
from sabot.house.accounts import movement
from sabot.house.events import CashierEvent
from sabot.lab import significant
from sabot.lab.coverage import why_not_covered
from sabot.lab.facts import Facts
from sabot.lab.findings import PeriodFindings
from sabot.lab.large import Large, listed
from sabot.lab.listing import Listing
from sabot.lab.performance import Performance
from sabot.lab.player import as_played_by, measures_at
from sabot.lab.report import BeyondSlice, Entry, Held, ListedBet, PeriodReport, SignificantEvent, SpotReturn
from sabot.lab.scope import Scope, scope_in_words
from sabot.lab.takings import Sums, Takings
from sabot.log.lines import Record
from sabot.log.streams import name_of, table_of
from sabot.table.solo import game_of

_BY_TIME = attrgetter("at")


class Reporter(Observer):
    def __init__(self, scope: Scope, facts: Facts | None = None, shared: Takings | None = None) -> None:
        """`facts` may already know the house stream. With `shared`, the caller feeds both, and fills `sums`."""
        self._scope, self._is_shared = scope, shared is not None
        self._facts, self._takings = facts or Facts(scope.player_id), shared or Takings(scope)
        self.sums, self._performance, self._large = Sums(), Performance(), Large(scope, self._facts)
        self._voids, self._early_ends = VoidAudit(), EarlyEndAudit()
        self._extent, self._at, self._goes_on_at = Extent(), 0, Period().end
        # Each with its stream.
        self._held: list[tuple[str, Held]] = []
        self._significant: Listing[SignificantEvent] = Listing()
        self._refunded: Listing[ListedBet] = Listing()
        self._history: list[Entry] = []

    def _take(self) -> None:
        for row, sums in () if self._is_shared else self._takings.take():
            if self._scope.has_table(row.table):
                self.sums.add(row, sums)

    def on_record(self, stream: str, record: Record) -> None:
        scope, self._at = self._scope, record.at
        self._extent.on_record(stream, record)
        if not self._is_shared:
            self._facts.on_record(stream, record)
            self._takings.on_record(stream, record)
            if self._takings.is_full:
                self._take()
        if scope.period.end - 1 <= record.at < self._goes_on_at:
            self._goes_on_at = record.at
        if scope.period.holds(record.at) and scope.has_player(getattr(record.event, "player_id", None)):
            self._list(name_of(stream), record)

    def _list(self, stream: str, record: Record) -> None:
        event, ledger = record.event, record.ledger
        if self._scope.table and not self._scope.has_table(significant.table_in(stream, event)):
            return
        if isinstance(event, CashierEvent):
            self._large.add_transaction(record, event)
        if self._scope.player_id and ledger and (moved := movement(event)):
            money = (moved.currency, ledger.entry, moved.change, ledger.balance)
            self._history.append(
                Entry(record.at, stream, record.seq, event.type, *money, significant.detail_of(event))
            )
        if significant.is_significant(event):
            self._significant.add(significant.describe(stream, record, self._facts))

    def _in_scope(self, round_: ReplayedRound) -> ReplayedRound | None:
        if not self._scope.has_table(round_.stream.rpartition("/")[2]):
            return None
        if not self._scope.player_id:
            return round_
        own = as_played_by(self._scope.player_id, round_)
        return own if own.bets.bets else None

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        if self._scope.period.holds(round_.opened_at) and (own := self._in_scope(round_)):
            self._voids.on_void(own, coup)

    def on_early_end(self, round_: ReplayedRound, coup: Coup | None) -> None:
        """It belongs to the period in which the shoe was retired, which is the latest event."""
        if self._scope.period.holds(self._at) and (own := self._in_scope(round_)):
            self._early_ends.on_early_end(own, coup)

    def on_round(self, round_: ReplayedRound) -> None:
        self._extent.on_round(round_)
        if own := self._in_scope(round_):
            self._takings.on_round(own)
            if self._scope.period.holds(own.opened_at):
                self._voids.on_round(own)
            by_currency: dict[str, list[ReplayedBet]] = {}
            for bet in own.bets.bets.values():
                by_currency.setdefault(bet.placed.currency, []).append(bet)
            for currency, bets in by_currency.items():
                self._add_bets(own, currency, bets)

    def _add_bets(self, round_: ReplayedRound, currency: str, bets: list[ReplayedBet]) -> None:
        period = self._scope.period
        if stakes := [
            bet.placed.stake
            for bet in bets
            if bet.at < period.end and (bet.ended_at is None or bet.ended_at >= period.end)
        ]:
            table = round_.stream.rpartition("/")[2]
            self._held.append((round_.stream, Held(table, round_.number, currency, len(stakes), sum(stakes))))
            self._performance.add_in_play(round_, currency, sum(stakes))
        if bets := [bet for bet in bets if period.holds(bet.at)]:
            self._performance.add(round_, currency, bets)
            self._large.add_bets(round_, currency, bets)
            for bet in bets if self._scope.player_id else ():
                if (row := listed(round_, bet)).status in ("voided", "cancelled"):
                    self._refunded.add(row)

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

    def _alerts(self, spots: list[SpotReturn]) -> list[str]:
        alerts = [
            f"{row.spot} in {row.currency} returned {row.actual_return:.2f}%, outside {row.low:.2f}% to {row.high:.2f}%"
            for row in spots
            if row.status == "ALERT"
        ]
        alerts += [
            f"{what} in {code} saved the house more than chance explains"
            for what, priced in (
                ("voids", self._voids.summary()),
                ("shoes ended early", self._early_ends.summary()),
            )
            for code, each in priced.totals.items()
            if each.suspicious
        ]
        if self._voids.cancellations().suspicious:
            alerts.append("cancelled bets saved the house more than chance explains")
        return alerts

    def finish(self, audited: Report, strict: bool = False, made_at: int | None = None) -> PeriodReport:
        self._take()
        scope, facts, large = self._scope, self._facts, self._large
        about, spots, voids = (
            msgspec.to_builtins(scope_of(audited)),
            self._performance.spots(),
            self._voids.summary(),
        )
        findings = PeriodFindings(audited, scope.period, self._extent.resumptions)
        own, (held, beyond) = findings.report, self._split_held(audited)
        not_covered = why_not_covered(self._extent, scope.period, audited, scope.zone, self._goes_on_at)
        is_partial = audited.coverage == "partial"
        has_cashier = self._takings.has_cashier or not is_partial
        # A balance is the sum of every event so far. A continued audit has seen them all on earlier nights.
        has_balances = audited.coverage == "whole" or (self._is_shared and not is_partial)
        totals, days, tables, players = self.sums.rows(has_cashier)
        sums, owed = Listing(large.sums(players)), Listing(self._takings.owed_for(scope))
        lists = (large.wins, large.wagers, large.transactions, sums, owed, self._significant, self._refunded)
        given = {game_of(table) for each in audited.streams if (table := table_of(name_of(each.origin)))}
        return PeriodReport(
            start=scope.period.start or None,
            end=None if scope.period.end == Period().end else scope.period.end,
            time_zone=str(scope.zone),
            player_id=scope.player_id,
            verdict="pass" if own.passes(strict=strict) and not (strict and not_covered) else "fail",
            findings=len(own.findings),
            unchecked=[f"{gap.stream}: {gap.message}" for gap in own.unchecked],
            empty=not (totals or voids.count or self._held or self._significant.rows or self._history),
            alerts=self._alerts(spots),
            totals=totals,
            days=days,
            spots=spots,
            voids=voids,
            held=held,
            large_wins=sorted(large.wins.rows, key=_BY_TIME),
            significant_events=sorted(
                (significant.complete(row, facts) for row in self._significant.rows), key=_BY_TIME
            ),
            omitted=sum(each.omitted for each in lists),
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
            cancellations=msgspec.to_builtins(self._voids.cancellations()),
            cannot_prove=list(about["cannot_prove"]),
            table=scope.table,
            scope=scope_in_words(scope.table, scope.player_id, given if is_partial else None),
            signer=", ".join(sorted({each.signer or "no trusted key" for each in audited.streams})) or None,
            made_at=made_at,
            has_settings=facts.knows_house,
            exponents=dict(facts.own_exponents),
            tables=tables,
            players=players,
            pay_tables=self._performance.pay_tables(facts),
            held_for_players=self._takings.held_after(scope.period)
            if has_balances and not scope.table
            else None,
            owed=sorted(owed.rows, key=attrgetter("day")) if has_cashier else None,
            early_ends=self._early_ends.summary(),
            thresholds=large.thresholds(row.currency for row in totals),
            large_wagers=sorted(large.wagers.rows, key=_BY_TIME),
            large_transactions=large.transactions.rows if has_cashier and not scope.table else None,
            large_sums=sums.rows,
            refunded_bets=sorted(self._refunded.rows, key=_BY_TIME) if scope.player_id else None,
            protection=measures_at(facts, min(scope.period.end - 1, audited.last_at or 0))
            if scope.player_id
            else None,
        )
