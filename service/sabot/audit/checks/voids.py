"""What voided rounds would have paid, and whether calling them off has favoured the house.

A voided round uses no card, so its coup would have been the next coup that the log reveals.
"""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct

from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.game.coup import Coup, Winner
from sabot.game.odds import gain_moments
from sabot.game.payouts import Paytable

MAX_LISTED = 1000
# By chance, honest voids favour the house by more than this about one time in a hundred.
SUSPICIOUS_DEVIATIONS = 2.33


class Void(Struct):
    stream: str
    round: int
    opened_at: int
    reason: str
    staked: dict[str, int]
    # None until the log reveals the cards.
    winner: Winner | None
    would_have_paid: dict[str, int] | None


class VoidTotals(Struct):
    """Over the voids whose coup is known, in one currency."""

    staked: int = 0
    would_have_paid: int = 0
    house_saved: int = 0
    # How far that saving is above what chance gives, in standard deviations.
    deviations: float = 0
    favours: Literal["house", "players", "neither"] = "neither"
    suspicious: bool = False


class VoidSummary(Struct):
    count: int
    undisclosed: int
    totals: dict[str, VoidTotals]
    rounds: list[Void]


class VoidAudit(Observer):
    def __init__(self) -> None:
        self._summary = VoidSummary(0, 0, {}, [])
        self._mean: dict[str, float] = defaultdict(float)
        self._variance: dict[str, float] = defaultdict(float)
        # Consecutive voids share one coup, so their results are not independent. They count as one wager.
        self._coup_key: tuple[str, int, int] | None = None
        self._stakes: dict[str, Counter[str]] = defaultdict(Counter)

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        summary, paid = self._summary, Counter[str]()
        summary.count += 1
        summary.undisclosed += coup is None
        if coup:
            self._add(round_, coup, paid)
        if round_.void and len(summary.rounds) < MAX_LISTED:
            outcome = (coup.winner, dict(paid)) if coup else (None, None)
            called_off = (round_.stream, round_.number, round_.opened_at, round_.void.reason)
            summary.rounds.append(Void(*called_off, round_.bets.staked, *outcome))

    def _add(self, round_: ReplayedRound, coup: Coup, paid: Counter[str]) -> None:
        rules, key = round_.shoe.rules, (round_.stream, round_.shoe.number, round_.position)
        if key != self._coup_key:
            self._coup_key, self._stakes = key, defaultdict(Counter)
        before = {currency: gain_moments(rules, each) for currency, each in self._stakes.items()}
        paytable = Paytable(rules, coup)
        for bet in round_.bets.standing():
            totals = self._summary.totals.setdefault(bet.currency, VoidTotals())
            payout = sum(paytable.payouts(bet.wagers).values())
            totals.staked += bet.stake
            totals.would_have_paid += payout
            paid[bet.currency] += payout
            self._stakes[bet.currency].update(bet.wagers)
        for currency, stakes in self._stakes.items():
            mean, variance = gain_moments(rules, stakes)
            old_mean, old_variance = before.get(currency, (0, 0))
            self._mean[currency] += mean - old_mean
            self._variance[currency] += variance - old_variance

    def summary(self) -> VoidSummary:
        for currency, totals in self._summary.totals.items():
            totals.house_saved = saved = totals.would_have_paid - totals.staked
            if self._variance[currency] > 0:
                totals.deviations = round((saved - self._mean[currency]) / self._variance[currency] ** 0.5, 2)
            totals.favours = "house" if saved > 0 else "players" if saved < 0 else "neither"
            totals.suspicious = totals.deviations > SUSPICIOUS_DEVIATIONS
        return self._summary
