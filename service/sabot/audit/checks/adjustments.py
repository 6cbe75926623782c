"""Checks adjustments against the cap, and each reversal against the adjustment that it names (docs/books.md)."""

from collections import Counter

from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault
from sabot.house import events as h
from sabot.house.adjustments import owing_after
from sabot.house.approvals import exceeds
from sabot.log.lines import Record


class AdjustmentAudit:
    def __init__(self, house: HouseAudit) -> None:
        self._house = house
        # By `seq`.
        self._steps: dict[int, h.Adjustment] = {}
        self._owed: set[int] = set()
        # The type of each step that names an earlier one, with the `seq` that it names.
        self._followed: set[tuple[str, int]] = set()
        self._by_bet = Counter[str]()

    def check(self, record: Record, event: h.Adjustment, examiner: Examiner, is_midway: bool) -> None:
        """`is_midway` says that some earlier events of the cashier were not given."""
        money = {event.currency: event.amount}
        self._by_bet[event.bet] += event.sign * event.amount
        if isinstance(event, h.AdjustmentReversed | h.AdjustmentCarriedOut):
            if flaw := self._flaw_of(event, record.seq, is_midway):
                examiner.find(
                    Fault.WRONG_ADJUSTMENT,
                    f"the {event.type} of event {event.adjustment} {flaw}",
                    at_stake=money,
                )
            self._followed.add((event.type, event.adjustment))
        elif isinstance(event, h.BalanceAdjusted) and event.approval is None:
            total = event.amount if is_midway else self._by_bet[event.bet]
            if all(exceeds(total, cap) for cap in self._house.caps(event.currency).around(record.at)):
                message = f"the adjustments of bet {event.bet} pass the cap without a second admin"
                self._house.accuse(record.at, examiner, Fault.WRONG_ADJUSTMENT, message, money)
        self._steps[record.seq] = event
        if owing := owing_after(event, record.seq):
            (self._owed.add if owing[1] else self._owed.discard)(owing[0])

    def _flaw_of(
        self, event: h.AdjustmentReversed | h.AdjustmentCarriedOut, seq: int, is_midway: bool
    ) -> str | None:
        if (event.type, event.adjustment) in self._followed:
            return "comes twice"
        if (first := self._steps.get(event.adjustment)) is None:
            return None if is_midway and event.adjustment < seq else "names no earlier adjustment"
        if (first.bet, first.player_id, first.currency, first.amount) != (
            event.bet,
            event.player_id,
            event.currency,
            event.amount,
        ):
            return "is for another bet, player or amount"
        is_owed = event.adjustment in self._owed
        if isinstance(event, h.AdjustmentCarriedOut):
            return None if is_owed else "names nothing that is owed"
        if not isinstance(first, h.BalanceAdjusted):
            return "names something that cannot be reversed"
        # A slice can leave out the event that carried the adjustment out.
        if (
            isinstance(event, h.ReversalOwed)
            and event.cancels != is_owed
            and (event.cancels or not is_midway)
        ):
            return "is wrong about whether the adjustment was carried out"
        return None
