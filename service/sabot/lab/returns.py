"""Compares the actual return on one spot with the exact return and the range that chance explains."""

from dataclasses import dataclass, field
from fractions import Fraction

from sabot.game.chance import Luck, outcomes_of
from sabot.game.odds import SpotOdds
from sabot.lab.report import SpotReturn

# Honest play leaves the band with at most this probability, half of it on each side.
FALSE_ALERTS = 0.003
# With fewer expected wins or losses than this, a return inside the band says little.
LEAST_EXPECTED = 10


@dataclass
class ReturnTally:
    rounds: int = 0
    wagers: int = 0
    staked: int = 0
    paid: int = 0
    _expected: float = 0
    _luck: Luck = field(default_factory=Luck)
    _rarer_outcomes: float = 0

    def add_round(self, odds: SpotOdds, gain: Fraction, wagers: int, staked: int, paid: int) -> float:
        """A round's wagers on one spot win or lose together, so they count as one. Returns their expected payout."""
        self.rounds += 1
        self.wagers += wagers
        self.staked += staked
        self.paid += paid
        # Rounding payouts down is not random, so subtract it from the expected return too.
        rounding = min(max(staked * (1 + gain) - paid, Fraction(0)), Fraction(wagers))
        self._expected += (expected := staked * odds.return_ - float(rounding))
        self._luck.add(outcomes_of(odds), staked)
        self._rarer_outcomes += min(odds.win, 1 - odds.win)
        return expected

    def row(self, currency: str, spot: str) -> SpotReturn:
        actual, exact = 100 * self.paid / self.staked, 100 * self._expected / self.staked
        low = exact - 100 * self._luck.most_below(FALSE_ALERTS / 2) / self.staked
        high = exact + 100 * self._luck.most_above(FALSE_ALERTS / 2) / self.staked
        return SpotReturn(
            currency,
            spot,
            self.rounds,
            self.wagers,
            self.staked,
            self.paid,
            round(actual, 4),
            round(exact, 4),
            round(max(low, 0), 4),
            round(high, 4),
            "ALERT"
            if not low <= actual <= high
            else "too little play"
            if self._rarer_outcomes < LEAST_EXPECTED
            else "within",
        )
