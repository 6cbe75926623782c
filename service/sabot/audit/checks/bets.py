"""Checks each bet of a round against the limits, and recomputes its payout."""

from collections import Counter
from hashlib import sha256

from msgspec import Struct

from sabot.audit.report import Examiner, Fault
from sabot.canonical import encode
from sabot.errors import Refusal
from sabot.game.payouts import Paytable
from sabot.table import events as e
from sabot.table.betting import Terms, for_staff


class ReplayedBet(Struct, gc=False):
    placed: e.BetPlaced
    seq: int
    at: int
    settled: e.BetSettled | None = None
    cancelled: e.BetCancelled | None = None
    ended_at: int | None = None


class BetAudit:
    """The bets of one round."""

    def __init__(self, examiner: Examiner, terms: Terms, table_id: str) -> None:
        self._table_id = table_id
        self._examiner = examiner
        self._terms = terms
        self._keys: set[str] = set()
        self._tallies: Counter[str] = Counter()
        self.bets: dict[str, ReplayedBet] = {}
        self.cancelled: list[e.BetPlaced] = []
        self.unpaid = 0
        self.staked: dict[str, int] = {}
        # False for a coup's proof, where a bet or cancellation that is left out could change any sum.
        self.is_whole = True
        # Clients tend to send the currency always or never, so the way of the last bet is tried first.
        self._names_currency = False
        # Many bets have the same wagers as the one before, and then the same verdict and payout.
        self._last_allowed: e.BetPlaced | None = None
        self._last_paid: tuple[dict[str, int], dict[str, int], int] | None = None
        # Known once the round has ended.
        self.paytable: Paytable | None = None
        self.has_no_payout = True
        self._has_tallies = terms.has_tallies
        self._checked = examiner.report.checked

    def place(self, bet: e.BetPlaced, seq: int, at: int) -> None:
        key, _, asked = bet.request.partition(":")
        is_new = bet.bet not in self.bets
        if not is_new or key in self._keys:
            message = f"bet {bet.bet} repeats the id or the idempotency key of an earlier bet"
            self._examiner.find(Fault.BET_REPEATED, message, at_stake={bet.currency: bet.stake})
        if asked != self._hash_request(bet):
            self._names_currency = not self._names_currency
            if asked != self._hash_request(bet):
                message = f"bet {bet.bet} is not the bet that its `request` hash names"
                self._examiner.find(Fault.WRONG_REQUEST, message, at_stake={bet.currency: bet.stake})
        if (alike := self._last_allowed) and bet.wagers == alike.wagers and bet.currency == alike.currency:
            self.staked[bet.currency] += sum(bet.wagers.values())
        elif self._check_terms(bet, 1) and not self._has_tallies:
            self._last_allowed = bet
        self._keys.add(key)
        if is_new:
            self.bets[bet.bet] = ReplayedBet(bet, seq, at)
            self.unpaid += 1
        self._checked["bets"] += 1

    def _hash_request(self, bet: e.BetPlaced) -> str:
        """Only a bet in the table's own currency can have been sent without one."""
        currency = bet.currency if self._names_currency or bet.currency != self._terms.currency else None
        request = ("bet_placed", self._table_id, bet.round, bet.player_id, currency, bet.wagers)
        return sha256(encode(request)).hexdigest()[:32]

    def cancel(self, event: e.BetCancelled, at: int) -> None:
        if bet := self._take(event, event.refund):
            bet.cancelled, bet.ended_at, stake = event, at, bet.placed.stake
            off_by = {event.currency: abs(stake - event.refund)}
            self._examiner.agrees(
                Fault.WRONG_PAYOUT, f"the refund of bet {event.bet}", stake, event.refund, off_by
            )
            self._check_terms(bet.placed, -1)
            self.cancelled.append(bet.placed)
            self._examiner.count("bets_cancelled")

    def _check_terms(self, bet: e.BetPlaced, sign: int) -> bool:
        self.staked[bet.currency] = self.staked.get(bet.currency, 0) + sign * sum(bet.wagers.values())
        try:
            self._terms.check(bet)
            broken = self._add_tallies(bet, sign) if self._has_tallies else None
        except Refusal as refusal:
            broken = refusal
        if broken:
            self._examiner.find(
                Fault.BET_OUTSIDE_LIMITS,
                f"bet {bet.bet}: {for_staff(broken)}",
                at_stake={bet.currency: bet.stake},
            )
        return broken is None

    def _add_tallies(self, bet: e.BetPlaced, sign: int) -> Refusal | None:
        broken, tallies = None, self._tallies if self.is_whole else Counter()
        for tally in self._terms.tallies(bet, sign):
            tallies[tally.name] += tally.change
            if tallies[tally.name] > tally.most:
                broken = tally.refusal
        return broken

    def _take(self, event: e.BetSettled | e.BetCancelled, amount: int) -> ReplayedBet | None:
        bet = self.bets.get(event.bet)
        if bet is None or bet.placed.player_id != event.player_id or bet.placed.currency != event.currency:
            message = f"{event.player_id} is paid for bet {event.bet}, which is not theirs in this round"
            self._examiner.find(Fault.PAYOUT_WITHOUT_BET, message, 0, amount, {event.currency: amount})
        elif bet.settled or bet.cancelled:
            self._examiner.find(
                Fault.PAYOUT_DOUBLED, f"bet {event.bet} is paid again", 0, amount, {event.currency: amount}
            )
        else:
            self.unpaid -= 1
            return bet
        return None

    def owed(self, bet: e.BetPlaced) -> dict[str, int] | None:
        """The payout that the rules give, by spot. None if the round has not ended, or a spot has no odds."""
        try:
            return self.paytable.payouts(bet.wagers) if self.paytable else None
        except KeyError:
            return None

    def settle(self, event: e.BetSettled, at: int) -> None:
        examiner, self.has_no_payout = self._examiner, False
        bet = self._take(event, event.payout)
        if bet is None:
            return
        bet.settled, bet.ended_at = event, at
        self._checked["payouts"] += 1
        if (paid := (bet.placed.wagers, event.payouts, event.payout)) == self._last_paid:
            return
        owed = self.owed(bet.placed)
        if self.paytable is None:
            message = f"bet {event.bet} is paid before its round ends"
            examiner.find(Fault.MISPLACED_EVENT, message, at_stake={event.currency: event.payout})
        elif owed is not None and (owed != event.payouts or sum(owed.values()) != event.payout):
            what, due = f"the payout of bet {event.bet}", sum(owed.values())
            off_by = {event.currency: abs(due - event.payout)}
            if examiner.agrees(Fault.WRONG_PAYOUT, what, due, event.payout, off_by):
                examiner.agrees(Fault.WRONG_PAYOUT, f"{what} by spot", owed, event.payouts)
        else:
            self._last_paid = paid

    def standing(self) -> list[e.BetPlaced]:
        """The bets that were not cancelled, except those on a spot that has no odds."""
        spots = self._terms.rules.pays.keys()
        placed = (bet.placed for bet in self.bets.values() if not bet.cancelled)
        return [bet for bet in placed if bet.wagers.keys() <= spots]

    def outstanding(self) -> dict[str, int]:
        """By currency, what the unpaid bets are due, or their stakes while the round has not ended."""
        due = Counter[str]()
        for bet in self.bets.values():
            if not bet.settled and not bet.cancelled:
                due[bet.placed.currency] += sum((self.owed(bet.placed) or bet.placed.wagers).values())
        return dict(due)

    def require_all_settled(self) -> None:
        for bet in self.bets.values() if self.unpaid else ():
            if not bet.settled and not bet.cancelled:
                due = sum((self.owed(bet.placed) or bet.placed.wagers).values())
                message = f"bet {bet.placed.bet} of {bet.placed.player_id} is not settled in what was given"
                self._examiner.find(Fault.PAYOUT_MISSING, message, due, None, {bet.placed.currency: due})
