"""Keeps the rounds that were settled with bets unpaid, because a late payout can still repair them."""

from collections.abc import Callable

from sabot.audit.checks.observer import ReplayedRound
from sabot.audit.report import Examiner, Fault
from sabot.table.events import BetSettled

# Memory limits for one table. Observers need whole rounds, so a kept round keeps its paid bets too.
MAX_OWED_BETS = 100_000
MAX_KEPT_BETS = 500_000


class LatePayoutAudit:
    def __init__(self, examiner: Examiner, let_go: Callable[[ReplayedRound], None]) -> None:
        """`let_go` reports a round's unpaid bets and hands the round to the observers."""
        self._examiner = examiner
        self._let_go = let_go
        # By number: the round, and the `seq` and `at` of its `round_settled`.
        self._kept: dict[int, tuple[ReplayedRound, int | None, int]] = {}
        self._owed_bets = self._kept_bets = self._last_settled = 0

    def keep(self, round_: ReplayedRound, at: int) -> bool:
        """Call at each `round_settled`. Returns False if the round owes nothing, or there is no room for it."""
        self._last_settled, unpaid = round_.number, round_.bets.unpaid
        owed, kept = self._owed_bets + unpaid, self._kept_bets + len(round_.bets.bets)
        if not unpaid or owed > MAX_OWED_BETS or kept > MAX_KEPT_BETS:
            return False
        self._owed_bets, self._kept_bets = owed, kept
        self._kept[round_.number] = (round_, self._examiner.seq, at)
        return True

    def pay(self, event: BetSettled, at: int) -> bool:
        """Check a late payout. Returns False if its round is not kept; the caller then checks it as a normal payout."""
        round_, _, settled_at = self._kept.get(event.round, (None, None, at))
        self._examiner.list_late_payout(event, at - settled_at if round_ else None)
        if round_:
            round_.bets.settle(event, at)
        elif event.round > self._last_settled:
            message = f"bet {event.bet} is marked late, but round {event.round} is not yet settled"
            self._examiner.find(Fault.MISPLACED_EVENT, message)
        return round_ is not None

    def finish(self) -> None:
        """Each bet that is still unpaid becomes a finding at its `round_settled`."""
        examiner, place = self._examiner, (self._examiner.seq, self._examiner.round)
        for round_, seq, _ in self._kept.values():
            examiner.seq, examiner.round = seq, round_.number
            self._let_go(round_)
        examiner.seq, examiner.round = place
