"""How far luck can move the sum of many wagers from its mean, however uneven their stakes are.

This is Chernoff's bound. For any t > 0, the sum exceeds its mean by (K(t) - ln p) / t with a probability of at most p,
where K is the logarithm of the sum's moment-generating function. A band of standard deviations does not hold when one
large stake at long odds dominates, because the sum is then far from normal.
"""

from math import exp, log

from sabot.game.odds import SpotOdds

# Stakes that agree in this many leading bits share a group, which keeps memory flat and widens the bound by under 2%.
_GROUP_BITS = 7
# The values of t to try, as multiples of one over the standard deviation. Each gives a valid bound.
_TILTS = [2 ** (step / 4) for step in range(-24, 33)]

# Pairs of a gain less the mean gain, and its probability.
Outcomes = tuple[tuple[float, float], ...]


def outcomes_of(odds: SpotOdds) -> Outcomes:
    """Per unit staked."""
    mean = -float(odds.house_edge)
    return tuple((float(gain) - mean, float(chance)) for gain, chance in odds.gains.items() if chance)


class Luck:
    """A sum of independent wagers."""

    def __init__(self) -> None:
        # The number of wagers in each group, and its largest stake. Counting all at that stake only widens the bound.
        self._groups: dict[tuple[Outcomes, int, int], tuple[int, int]] = {}

    def add(self, outcomes: Outcomes, stake: int) -> None:
        shift = max(stake.bit_length() - _GROUP_BITS, 0)
        count, largest = self._groups.get(key := (outcomes, shift, stake >> shift), (0, 0))
        self._groups[key] = count + 1, max(largest, stake)

    def most_above(self, probability: float) -> float:
        """The sum exceeds its mean by more than this with at most the given probability."""
        return self._reach(1, probability)

    def most_below(self, probability: float) -> float:
        return self._reach(-1, probability)

    def _reach(self, sign: int, probability: float) -> float:
        groups = [
            (count, [(sign * gain * stake, chance) for gain, chance in outcomes])
            for (outcomes, _, _), (count, stake) in self._groups.items()
        ]
        variance = sum(count * gain**2 * chance for count, each in groups for gain, chance in each)
        if not variance:
            return 0
        return min(
            (sum(count * _log_mean_exp(each, t) for count, each in groups) - log(probability)) / t
            for t in (tilt / float(variance**0.5) for tilt in _TILTS)
        )


def _log_mean_exp(outcomes: list[tuple[float, float]], t: float) -> float:
    # Take out the largest term, so that `exp` cannot overflow.
    top = max(gain for gain, _ in outcomes)
    return t * top + log(sum(chance * exp(t * (gain - top)) for gain, chance in outcomes))
