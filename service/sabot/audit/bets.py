"""Re-derives what every bet of a round was allowed to be, and what it was owed."""

from collections import Counter
from dataclasses import dataclass

from sabot.audit.report import Examiner, Fault
from sabot.audit.shoes import LiveShoe
from sabot.errors import Refusal
from sabot.game.payouts import Paytable
from sabot.table import events as e
from sabot.table.betting import check_wagers, tallies


@dataclass(slots=True)
class ReplayedBet:
    placed: e.BetPlaced
    seq: int
    at: int
    settled: e.BetSettled | None = None


class BetAudit:
    """The bets of one round."""

    def __init__(self, examiner: Examiner, currency: str, shoe: LiveShoe) -> None:
        self._examiner = examiner
        self._currency = currency
        self._shoe = shoe
        self._keys: set[str] = set()
        self._tallies: Counter[str] = Counter()
        self.bets: dict[str, ReplayedBet] = {}
        self.staked: dict[str, int] = {}
        # Known once the round has ended.
        self.paytable: Paytable | None = None

    def place(self, bet: e.BetPlaced, seq: int, at: int) -> None:
        examiner, at_stake = self._examiner, {bet.currency: bet.stake}
        key = bet.request.partition(":")[0]
        if bet.bet in self.bets or key in self._keys:
            message = f"bet {bet.bet} repeats the id or the retry key of an earlier bet"
            examiner.find(Fault.BET_REPEATED, message, at_stake=at_stake)
        try:
            check_wagers(bet, self._currency, self._shoe.rules, self._shoe.limits)
            self._tally(bet)
        except Refusal as refusal:
            examiner.find(Fault.BET_OUTSIDE_LIMITS, f"bet {bet.bet}: {refusal}", at_stake=at_stake)
        self._keys.add(key)
        self.bets.setdefault(bet.bet, ReplayedBet(bet, seq, at))
        self.staked[bet.currency] = self.staked.get(bet.currency, 0) + bet.stake
        examiner.count("bets")

    def _tally(self, bet: e.BetPlaced) -> None:
        changes = tallies(bet, self._shoe.limits)
        self._tallies.update({tally.name: tally.change for tally in changes})
        for tally in changes:
            if self._tallies[tally.name] > tally.most:
                raise tally.refusal

    def owed(self, bet: e.BetPlaced) -> dict[str, int] | None:
        """By spot. None while the round is undecided, or if the rules do not price the bet."""
        if self.paytable is None or not bet.wagers.keys() <= self._shoe.rules.pays.keys():
            return None
        return self.paytable.payouts(bet.wagers)

    def settle(self, event: e.BetSettled) -> None:
        examiner, paid = self._examiner, {event.currency: event.payout}
        bet = self.bets.get(event.bet)
        if bet is None or (bet.placed.player_id, bet.placed.currency) != (event.player_id, event.currency):
            message = f"{event.player_id} is paid for bet {event.bet}, which is not theirs in this round"
            examiner.find(Fault.PAYOUT_WITHOUT_BET, message, 0, event.payout, paid)
            return
        if bet.settled:
            examiner.find(Fault.PAYOUT_DOUBLED, f"bet {event.bet} is paid again", 0, event.payout, paid)
            return
        bet.settled = event
        owed = self.owed(bet.placed)
        if self.paytable is None:
            examiner.find(
                Fault.MISPLACED_EVENT, f"bet {event.bet} is paid before its round ends", at_stake=paid
            )
        elif owed is not None and (owed != event.payouts or sum(owed.values()) != event.payout):
            what, due = f"the payout of bet {event.bet}", sum(owed.values())
            off_by = {event.currency: abs(due - event.payout)}
            if examiner.agrees(Fault.WRONG_PAYOUT, what, due, event.payout, off_by):
                examiner.agrees(Fault.WRONG_PAYOUT, f"{what} by spot", owed, event.payouts)
        examiner.count("payouts")

    def require_all_settled(self) -> None:
        for bet in self.bets.values():
            if bet.settled is None:
                due = sum((self.owed(bet.placed) or bet.placed.wagers).values())
                message = f"bet {bet.placed.bet} of {bet.placed.player_id} is never settled"
                self._examiner.find(Fault.PAYOUT_MISSING, message, due, None, {bet.placed.currency: due})
