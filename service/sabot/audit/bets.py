"""Re-derives what every bet of a round was allowed to be, and what it was owed."""

from collections import Counter
from dataclasses import dataclass

from sabot.audit.report import Examiner, Fault
from sabot.errors import Refusal
from sabot.game.payouts import Paytable
from sabot.table import events as e
from sabot.table.betting import Terms


@dataclass(slots=True)
class ReplayedBet:
    placed: e.BetPlaced
    seq: int
    at: int
    settled: e.BetSettled | None = None
    cancelled: e.BetCancelled | None = None
    ended_at: int | None = None


class BetAudit:
    """The bets of one round."""

    def __init__(self, examiner: Examiner, terms: Terms) -> None:
        self._examiner = examiner
        self._terms = terms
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
        self._hold_to_terms(bet, 1)
        self._keys.add(key)
        self.bets.setdefault(bet.bet, ReplayedBet(bet, seq, at))
        examiner.count("bets")

    def cancel(self, event: e.BetCancelled, at: int) -> None:
        if bet := self._unpaid(event, event.refund):
            bet.cancelled, bet.ended_at, stake = event, at, bet.placed.stake
            off_by = {event.currency: abs(stake - event.refund)}
            self._examiner.agrees(
                Fault.WRONG_PAYOUT, f"the refund of bet {event.bet}", stake, event.refund, off_by
            )
            self._hold_to_terms(bet.placed, -1)
            self._examiner.count("bets_cancelled")

    def _hold_to_terms(self, bet: e.BetPlaced, sign: int) -> None:
        self.staked[bet.currency] = self.staked.get(bet.currency, 0) + sign * bet.stake
        try:
            self._terms.check(bet)
            broken = None
            for tally in self._terms.tallies(bet, sign):
                self._tallies[tally.name] += tally.change
                if self._tallies[tally.name] > tally.most:
                    broken = tally.refusal
        except Refusal as refusal:
            broken = refusal
        if broken:
            self._examiner.find(
                Fault.BET_OUTSIDE_LIMITS, f"bet {bet.bet}: {broken}", at_stake={bet.currency: bet.stake}
            )

    def _unpaid(self, event: e.BetSettled | e.BetCancelled, amount: int) -> ReplayedBet | None:
        bet, paid = self.bets.get(event.bet), {event.currency: amount}
        if bet is None or (bet.placed.player_id, bet.placed.currency) != (event.player_id, event.currency):
            message = f"{event.player_id} is paid for bet {event.bet}, which is not theirs in this round"
            self._examiner.find(Fault.PAYOUT_WITHOUT_BET, message, 0, amount, paid)
        elif bet.settled or bet.cancelled:
            self._examiner.find(Fault.PAYOUT_DOUBLED, f"bet {event.bet} is paid again", 0, amount, paid)
        else:
            return bet
        return None

    def owed(self, bet: e.BetPlaced) -> dict[str, int] | None:
        """By spot. None while the round is undecided, or if the rules do not price the bet."""
        if self.paytable is None or not bet.wagers.keys() <= self._terms.rules.pays.keys():
            return None
        return self.paytable.payouts(bet.wagers)

    def settle(self, event: e.BetSettled, at: int) -> None:
        examiner, paid = self._examiner, {event.currency: event.payout}
        bet = self._unpaid(event, event.payout)
        if bet is None:
            return
        bet.settled, bet.ended_at = event, at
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

    def standing(self) -> list[e.BetPlaced]:
        """The bets that were not cancelled, as far as the rules price them."""
        spots = self._terms.rules.pays.keys()
        return [
            bet.placed
            for bet in self.bets.values()
            if not bet.cancelled and bet.placed.wagers.keys() <= spots
        ]

    @property
    def unpaid(self) -> int:
        return sum(not bet.settled and not bet.cancelled for bet in self.bets.values())

    def require_all_settled(self) -> None:
        for bet in self.bets.values():
            if not bet.settled and not bet.cancelled:
                due = sum((self.owed(bet.placed) or bet.placed.wagers).values())
                message = f"bet {bet.placed.bet} of {bet.placed.player_id} is never settled"
                self._examiner.find(Fault.PAYOUT_MISSING, message, due, None, {bet.placed.currency: due})
