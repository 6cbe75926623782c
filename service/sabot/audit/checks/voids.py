"""What voided rounds and cancelled bets would have paid, and whether calling them off has favoured the house.

A voided round uses no card, so its coup would have been the next coup that the log reveals.
"""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct

from sabot.audit.checks.luck import Luck
from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.game.coup import Coup, Winner
from sabot.game.odds import gain_moments
from sabot.game.payouts import Paytable

MAX_LISTED = 1000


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


class Cancellations(Struct):
    count: int
    # By currency, stakes included, over the cancelled bets whose coup is known.
    would_have_paid: dict[str, int]
    suspicious: bool


def _coup_of(round_: ReplayedRound) -> tuple[str, int, int]:
    return round_.stream, round_.shoe.number, round_.position


class VoidAudit(Observer):
    def __init__(self) -> None:
        self._cancelled, self._cancelled_payouts = 0, Counter[str]()
        self._luck_of_voids: dict[str, Luck] = defaultdict(Luck)
        self._luck_of_cancellations: dict[str, Luck] = defaultdict(Luck)
        self._summary = VoidSummary(0, 0, {}, [])
        self._mean: dict[str, float] = defaultdict(float)
        self._variance: dict[str, float] = defaultdict(float)
        # Consecutive voids share one coup, so their results are not independent. They count as one wager.
        self._coup_key: tuple[str, int, int] | None = None
        self._stakes: dict[str, Counter[str]] = defaultdict(Counter)

    def on_round(self, round_: ReplayedRound) -> None:
        self._cancelled += len(round_.bets.cancelled)
        if round_.status == "resolved" and round_.coup.size >= 4:
            self._price_cancellations(round_, round_.coup)

    def _price_cancellations(self, round_: ReplayedRound, coup: Coup) -> None:
        rules = round_.shoe.rules
        if bets := [bet for bet in round_.bets.cancelled if bet.wagers.keys() <= rules.pays.keys()]:
            paytable = Paytable(rules, coup)
            for bet in bets:
                payout = sum(paytable.payouts(bet.wagers).values())
                self._cancelled_payouts[bet.currency] += payout
                self._luck_of_cancellations[bet.currency].add(
                    _coup_of(round_), rules, bet.wagers, payout - bet.stake
                )

    def cancellations(self) -> Cancellations:
        is_suspicious = any(luck.is_suspicious for luck in self._luck_of_cancellations.values())
        return Cancellations(self._cancelled, dict(self._cancelled_payouts), is_suspicious)

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        summary, paid = self._summary, Counter[str]()
        summary.count += 1
        summary.undisclosed += coup is None
        if coup:
            self._add(round_, coup, paid)
            self._price_cancellations(round_, coup)
        if round_.void and len(summary.rounds) < MAX_LISTED:
            outcome = (coup.winner, dict(paid)) if coup else (None, None)
            called_off = (round_.stream, round_.number, round_.opened_at, round_.void.reason)
            summary.rounds.append(Void(*called_off, round_.bets.staked, *outcome))

    def _add(self, round_: ReplayedRound, coup: Coup, paid: Counter[str]) -> None:
        rules, key = round_.shoe.rules, _coup_of(round_)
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
            self._luck_of_voids[bet.currency].add(key, rules, bet.wagers, payout - bet.stake)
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
            totals.suspicious = self._luck_of_voids[currency].is_suspicious
        return self._summary


class EarlyEndAudit(Observer):
    """Prices each shoe that was ended early as a void: the last round's bets, on the coup that was withheld."""

    def __init__(self) -> None:
        self._as_voids = VoidAudit()

    def on_early_end(self, round_: ReplayedRound, coup: Coup | None) -> None:
        self._as_voids.on_void(round_, coup)

    def summary(self) -> VoidSummary:
        return self._as_voids.summary()
