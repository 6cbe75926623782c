"""Checks each adjustment against its bet, the cap or its approval, and what follows one against it (docs/books.md)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sabot.audit.checks.halves import Halves, Reading
from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault
from sabot.audit.scratch import Past, SeenBet
from sabot.house import events as h
from sabot.house.adjustments import owing_after
from sabot.house.approvals import AdjustmentRequested, exceeds
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, HOUSE


@dataclass(slots=True)
class _Step:
    """An event that a later one can name."""

    terms: str
    is_reversible: bool
    # None if only events before a slice could tell.
    is_owed: bool | None


def _terms(of: h.Adjustment | AdjustmentRequested) -> str:
    return f"{of.amount} {of.currency} for bet {of.bet} of {of.player_id}"


class AdjustmentAudit:
    def __init__(self, house: HouseAudit, halves: Halves) -> None:
        self._house, self._halves = house, halves
        # The cashier's events have been read from the first of these to the last, with none left out.
        self._first_seq, self._last_seq = 1, 0
        # By `seq`.
        self._steps: dict[int, _Step] = {}
        # By bet: the adjustments from `_first_seq` on, less their reversals. Earlier ones could only add to that.
        self._sums = Counter[str]()
        # By bet, until a table shows it.
        self.unmatched: dict[str, list[tuple[Examiner, int, h.BalanceAdjusted]]] = {}

    def advance(self, seq: int) -> None:
        """Call for every event of the cashier. In a gap between slices, anything may have been reversed."""
        if seq != self._last_seq + 1:
            self._first_seq, self._steps, self._sums = seq, {}, Counter()
        self._last_seq = seq

    def check(self, reading: Reading, record: Record, event: h.Adjustment) -> None:
        examiner, money = reading.examiner, {event.currency: event.amount}
        if isinstance(event, h.BalanceAdjusted):
            self._sums[event.bet] += event.amount
            caps = self._house.caps(event.currency).around(record.at)
            if event.approval:
                self.add_approval(reading, record, event, event.by)
            elif all(exceeds(self._sums[event.bet], cap) for cap in caps):
                message = f"the adjustments of bet {event.bet} pass the cap without a second admin"
                self._house.accuse(record.at, examiner, Fault.WRONG_ADJUSTMENT, message, money)
        elif isinstance(event, h.AdjustmentReversed | h.AdjustmentCarriedOut) and (
            flaw := self._follow(event)
        ):
            message = f"the {event.type} of event {event.adjustment} {flaw}"
            examiner.find(Fault.WRONG_ADJUSTMENT, message, at_stake=money)
        is_owed = owing_after(event, record.seq) == (record.seq, True)
        self._steps[record.seq] = _Step(_terms(event), isinstance(event, h.BalanceAdjusted), is_owed)

    def _follow(self, event: h.AdjustmentReversed | h.AdjustmentCarriedOut) -> str | None:
        """Apply the event to the one that it names. Returns what is wrong with it."""
        if is_earlier := event.adjustment < self._first_seq:
            self._steps.setdefault(event.adjustment, _Step(_terms(event), True, None))
        step = self._steps.get(event.adjustment)
        if step is None or step.terms != _terms(event):
            return "names no earlier adjustment of this bet, player, currency and amount"
        was_owed, step.is_owed = step.is_owed, False
        if isinstance(event, h.AdjustmentCarriedOut):
            return "names nothing that is owed" if was_owed is False else None
        if not step.is_reversible:
            return "names no adjustment, or one that is reversed already"
        step.is_reversible = False
        self._sums[event.bet] -= 0 if is_earlier else event.amount
        if isinstance(event, h.ReversalOwed) and was_owed not in (None, event.cancels):
            return "is wrong about whether the adjustment was carried out"
        return None

    def add_approval(
        self, reading: Reading, record: Record, of: AdjustmentRequested | h.BalanceAdjusted, by: str
    ) -> None:
        """`record` is a grant in the house stream, or the adjustment that it allows."""
        other, what = CASHIER if reading.name == HOUSE else HOUSE, f"the adjustment of approval {of.approval}"
        terms = f"{_terms(of)}, granted by {by}"
        self._halves.add(reading, record, other, what, terms, (of.currency, of.amount))

    def await_bet(self, examiner: Examiner, at: int, event: h.BalanceAdjusted) -> None:
        self.unmatched.setdefault(event.bet, []).append((replace(examiner), at, event))

    def match(self, bet: SeenBet) -> None:
        for examiner, at, adjusted in self.unmatched.pop(bet.bet):
            if (adjusted.player_id, adjusted.currency) != (bet.player_id, bet.currency) or at < bet.at:
                message = (
                    f"bet {bet.bet} is not an earlier bet of {adjusted.player_id} in {adjusted.currency}"
                )
                money = {adjusted.currency: adjusted.amount}
                self._house.find_at_end(examiner, Fault.WRONG_ADJUSTMENT, message, money)

    def finish(self, complete_to: Mapping[str, int], past: Past | None) -> None:
        for bet_id, adjustments in list(self.unmatched.items()):
            if past and (seen := past.bet(bet_id)):
                self.match(seen)
                continue
            for examiner, _, event in adjustments:
                if (examiner.seq or 0) <= complete_to.get(examiner.stream, 0):
                    message = f"no table has the bet {bet_id} that is adjusted"
                    examiner.find(Fault.WRONG_ADJUSTMENT, message, at_stake={event.currency: event.amount})
