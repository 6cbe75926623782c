"""Large wins, wagers and transactions: each one that reaches its threshold, and each player's sums that do."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from sabot.audit.checks.bets import ReplayedBet
from sabot.audit.checks.observer import ReplayedRound
from sabot.house import events as h
from sabot.lab.facts import Facts
from sabot.lab.listing import Listing
from sabot.lab.report import LargeSum, LargeTransaction, LargeWin, ListedBet, PlayerTotals, Threshold
from sabot.lab.scope import Scope
from sabot.log.lines import Record

# In major units, where neither the reader nor the operator has chosen one.
USUAL_LARGE_WIN = Fraction(1000)


def listed(round_: ReplayedRound, bet: ReplayedBet) -> ListedBet:
    ending = "voided" if round_.status == "voided" else "settled"
    status: Any = "cancelled" if bet.cancelled else ending if bet.settled else "open"
    table, placed = round_.stream.rpartition("/")[2], bet.placed
    return ListedBet(
        bet.at, table, round_.number, placed.bet, placed.player_id, placed.currency, placed.stake, status
    )


class Large:
    def __init__(self, scope: Scope, facts: Facts) -> None:
        self._scope, self._facts = scope, facts
        self.wins: Listing[LargeWin] = Listing()
        self.wagers: Listing[ListedBet] = Listing()
        self.transactions: Listing[LargeTransaction] = Listing()
        # By player and currency: what the winning bets won beyond their stakes.
        self._won = Counter[tuple[str, str]]()

    def _threshold(self, currency: str, at: int) -> Threshold:
        history, exponent = self._facts.thresholds.get(currency, []), self._facts.exponent_of(currency)
        logged = next(
            (each for since, each in reversed(history) if since <= at), h.ThresholdsSet(currency, "")
        )
        win, asked = logged.large_win, self._scope.large_win.get(currency, self._scope.large_win.get(None))
        # Without the exponent, 1,000 units could be a thousandth of a coin.
        if asked is None and win is None and exponent is not None:
            asked = USUAL_LARGE_WIN
        if asked is not None:
            win = math.ceil(asked * 10 ** (exponent or 0))
        since = at if at > self._scope.period.start else None
        return Threshold(currency, since, logged.large_wager, win, logged.large_transaction)

    def _in_force(self, currency: str) -> list[Threshold]:
        period = self._scope.period
        changes = {at for at, _ in self._facts.thresholds.get(currency, []) if period.holds(at)}
        return [self._threshold(currency, at) for at in sorted({period.start, *changes})]

    def thresholds(self, currencies: Iterable[str]) -> list[Threshold]:
        return [each for currency in currencies for each in self._in_force(currency)]

    def add_bets(self, round_: ReplayedRound, currency: str, bets: list[ReplayedBet]) -> None:
        first, last = (self._threshold(currency, bet.at) for bet in (bets[0], bets[-1]))
        is_steady = (first.large_wager, first.large_win) == (last.large_wager, last.large_win)
        for bet in bets:
            large, stake = first if is_steady else self._threshold(currency, bet.at), bet.placed.stake
            if _reaches(stake, large.large_wager):
                self.wagers.add(listed(round_, bet))
            if bet.settled and round_.status == "resolved" and (won := bet.settled.payout - stake) >= 0:
                self._won[bet.placed.player_id, currency] += won
                if _reaches(won, large.large_win):
                    it = listed(round_, bet)
                    self.wins.add(
                        LargeWin(
                            it.at, it.table, it.round, it.bet, it.player_id, currency, stake, stake + won
                        )
                    )

    def add_transaction(self, record: Record, event: h.CashierEvent) -> None:
        is_large = _reaches(event.amount, self._threshold(event.currency, record.at).large_transaction)
        # Carrying an adjustment out is the same money again.
        if is_large and not isinstance(event, h.AdjustmentCarriedOut):
            money = (event.player_id, event.currency, event.amount)
            self.transactions.add(LargeTransaction(record.at, record.seq, event.type, *money, event.by))

    def sums(self, players: list[PlayerTotals]) -> Iterator[LargeSum]:
        """A sum is held to the lowest threshold of the period, so that raising one hides nothing."""
        in_force = {currency: self._in_force(currency) for currency in {row.currency for row in players}}
        for row in players:
            sums: Any = (
                ("wins", self._won[row.player_id, row.currency], "large_win"),
                ("wagers", row.staked, "large_wager"),
                ("deposits", row.deposited, "large_transaction"),
                ("withdrawals", row.withdrawn, "large_transaction"),
            )
            for kind, amount, name in sums:
                chosen = [it for each in in_force[row.currency] if (it := getattr(each, name)) is not None]
                if amount and chosen and amount >= min(chosen):
                    yield LargeSum(row.player_id, row.currency, kind, amount, min(chosen))


def _reaches(amount: int, threshold: int | None) -> bool:
    return threshold is not None and amount >= threshold
