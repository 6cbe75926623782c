"""Compares the actual return on one spot with the exact return and the range that chance explains."""

from dataclasses import dataclass
from fractions import Fraction

from sabot.game.odds import SpotOdds
from sabot.lab.report import SpotReturn

# Honest play leaves the band about three times in a thousand.
BAND_DEVIATIONS = 3
# With fewer expected wins or losses than this, the normal approximation behind the band is not valid.
LEAST_EXPECTED = 10


@dataclass
class ReturnTally:
    rounds: int = 0
    wagers: int = 0
    staked: int = 0
    paid: int = 0
    _expected: float = 0
    _variance: float = 0
    _rarer_outcomes: float = 0

    def add_round(self, odds: SpotOdds, gain: Fraction, wagers: int, staked: int, paid: int) -> None:
        """A round's wagers on one spot win or lose together, so they count as one."""
        self.rounds += 1
        self.wagers += wagers
        self.staked += staked
        self.paid += paid
        # Rounding payouts down is not random, so subtract it from the expected return too.
        rounding = min(max(staked * (1 + gain) - paid, Fraction(0)), Fraction(wagers))
        self._expected += staked * odds.return_ - float(rounding)
        self._variance += (staked * odds.standard_deviation) ** 2
        self._rarer_outcomes += min(odds.win, 1 - odds.win)

    def row(self, currency: str, spot: str) -> SpotReturn:
        actual, exact = 100 * self.paid / self.staked, 100 * self._expected / self.staked
        margin = 100 * BAND_DEVIATIONS * self._variance**0.5 / self.staked
        return SpotReturn(
            currency,
            spot,
            self.rounds,
            self.wagers,
            self.staked,
            self.paid,
            round(actual, 4),
            round(exact, 4),
            round(max(exact - margin, 0), 4),
            round(exact + margin, 4),
            "too little play"
            if self._rarer_outcomes < LEAST_EXPECTED
            else "ALERT"
            if abs(actual - exact) > margin
            else "within",
        )
