"""Audits the store: verifies its log, and then compares the derived keys that the API serves with the log."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import count

from sabot.app.history.periods import Slice
from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.report import Fault
from sabot.audit.run import Audit
from sabot.auditor.scratch import DiskScratch
from sabot.errors import RebuildNeeded
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.export import Export
from sabot.log.lines import Record
from sabot.log.manifest import SignedManifest
from sabot.log.notes import VerifierKey
from sabot.log.streams import name_of, stream_order, table_of
from sabot.store.connection import Store
from sabot.store.derived.bets import read_bets
from sabot.store.derived.rounds import Rounds
from sabot.store.log.streams import Stream
from sabot.store.recovery.comparison import Comparison, Difference
from sabot.store.recovery.revenue_comparison import RevenueComparison
from sabot.table.projection import Totals, add_to_totals


class StoreAudit(Observer):
    def __init__(
        self, store: Store, operator: str, keys: Sequence[VerifierKey], also: Sequence[Observer] = ()
    ) -> None:
        self._store, self._operator = store, operator
        self._scratch = DiskScratch()
        self._comparison: Comparison | None = None
        self._revenue: RevenueComparison | None = None
        self.audit = Audit(keys, self._scratch, [*also, self])

    def run(
        self,
        checkpoints: Mapping[str, str],
        manifest: SignedManifest | None,
        bet_key_ms: int,
        before_each_page: Callable[[], None] = lambda: None,
    ) -> Audit:
        """Audit each stream up to its checkpoint. With a manifest, also compare the operator's derived keys."""
        with closing(self._scratch):
            if manifest:
                self.audit.announce(manifest)
                self._comparison = Comparison(self._store, self._operator, bet_key_ms)
                self._revenue = RevenueComparison(self._store, self._operator)
            for name in sorted(checkpoints, key=stream_order):
                signed, stream = (
                    SignedCheckpoint.parse(checkpoints[name]),
                    Stream(self._store, self._operator, name),
                )
                self.audit.read(Export(signed, _lines(stream, 0, signed.checkpoint.size, before_each_page)))
            report = self.audit.finish()
        if manifest and self._comparison and self._revenue and not report.is_full:
            for difference in self._comparison.finish() + self._revenue.finish(before_each_page):
                self._report(manifest.manifest.origin.prefix, difference)
            report.checked["live_balances"] += self._comparison.accounts
        return self.audit

    def run_period(
        self, slices: Iterable[Slice], manifest: SignedManifest | None, before_each_page: Callable[[], None]
    ) -> Audit:
        """Audit slices. Of the derived keys only their rounds are compared: the rest need the whole log."""
        exports = [
            Export(
                SignedCheckpoint.parse(header.checkpoint),
                _lines(stream, header.first_seq - 1, header.last_seq, before_each_page),
                header,
            )
            for header, stream in slices
        ]
        with closing(self._scratch):
            if manifest:
                self.audit.announce(manifest)
            for export in exports:
                self.audit.announce(export)
            for export in exports:
                self.audit.read(export)
            self.audit.finish()
        return self.audit

    def on_record(self, stream: str, record: Record) -> None:
        if self._comparison and self._revenue:
            self._comparison.apply(name := name_of(stream), record)
            self._revenue.apply(name, record)

    def on_round(self, round_: ReplayedRound) -> None:
        if not round_.is_settled:
            return
        totals: dict[str, Totals] = {}
        for bet in round_.bets.bets.values():
            totals = add_to_totals(totals, bet.placed, bet.settled.payout) if bet.settled else totals
        status, winner = ("voided", None) if round_.void else ("settled", round_.coup.winner)
        replayed = {"status": status, "winner": winner, "coup": round_.coup, "totals": totals}
        examiner, table_id = self.audit.examiner(round_.stream), table_of(name_of(round_.stream))
        examiner.round = round_.number
        stored = Rounds(self._store, self._operator, table_id or "").projection(round_.number)
        if (served := stored and {name: getattr(stored, name) for name in replayed}) != replayed:
            message = "the round's projection is not what its events give"
            examiner.find(Fault.LIVE_STATE_DIFFERS, message, replayed, served)
        # The comparison skips archived data, so test the archive's index with one bet of each round.
        if (first := next(iter(round_.bets.bets), None)) and not self._can_find(first):
            examiner.find(Fault.LIVE_STATE_DIFFERS, f"bet {first} cannot be found by its id")
        examiner.count("projections")

    def _can_find(self, bet_id: str) -> bool:
        with suppress(RebuildNeeded):
            return bool(read_bets(self._store, self._operator, [bet_id]))
        return False

    def _report(self, operator: str, difference: Difference) -> None:
        (name, field, expected, stored), examiner = difference, self.audit.examiner(operator)
        if name.startswith("accounts:") and field.endswith(":balance"):
            currency, due, served = field.partition(":")[0], int(expected or 0), int(stored or 0)
            message = f"the stored {currency} account of {name.partition(':')[2]} is not what the log gives"
            examiner.find(Fault.LIVE_STATE_DIFFERS, message, due, served, {currency: abs(due - served)})
        else:
            message = f"the stored {name} {field}".strip() + " is not what the log gives"
            examiner.find(Fault.LIVE_STATE_DIFFERS, message, expected, stored)


def _lines(
    stream: Stream, after: int, through: int, before_each_page: Callable[[], None]
) -> Iterator[tuple[int, bytes]]:
    """Lines with the numbers that they would have in an export."""
    numbers = count(2)
    for page in stream.pages(after, through):
        before_each_page()
        yield from ((next(numbers), line) for line in page)
