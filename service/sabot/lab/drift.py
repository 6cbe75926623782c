"""Running statistics of how far a table's recent return is from the exact return, in standard deviations."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sabot import canonical
from sabot.event import Value
from sabot.game.coup import Coup
from sabot.game.odds import exact_odds, gain_moments, gain_of
from sabot.game.rules import Rules
from sabot.lab.returns import LEAST_EXPECTED
from sabot.table.events import BetPlaced, BetSettled

# Older rounds get exponentially less weight, so that years of honest play cannot hide a recent change.
MEMORY_ROUNDS = 10_000

_FADE = 1 - 1 / MEMORY_ROUNDS


class Staked(Value, frozen=True):
    """A round's wagers on one spot."""

    wagers: int = 0
    staked: int = 0
    paid: int = 0


class Drift(Value, frozen=True):
    # The amount paid above the expected amount, and its variance.
    excess: float = 0.0
    variance: float = 0.0
    # The sum of fourth moments. It is large relative to the variance if a few big stakes or long odds dominate.
    lumps: float = 0.0

    @property
    def deviations(self) -> float | None:
        """Above zero the players are ahead. None while there is too little play for it to mean anything."""
        # For level stakes at long odds, the ratio is the number of wins to expect.
        if not self.lumps or self.variance**2 / self.lumps < LEAST_EXPECTED:
            return None
        return float(self.excess / self.variance**0.5)


class Returns(Value, frozen=True):
    """A table's drift, by currency. A large round is paid in batches, which add up in `parts` until the last."""

    drifts: dict[str, Drift] = {}
    round: int = 0
    parts: dict[str, dict[str, Staked]] = {}

    def with_bets(self, number: int, bets: Iterable[tuple[BetPlaced, BetSettled]]) -> "Returns":
        parts = {code: dict(spots) for code, spots in self.parts.items() if self.round == number}
        for placed, settled in bets:
            spots = parts.setdefault(placed.currency, {})
            for spot, stake in placed.wagers.items():
                was = spots.get(spot, Staked())
                spots[spot] = Staked(
                    was.wagers + 1, was.staked + stake, was.paid + settled.payouts.get(spot, 0)
                )
        return replace(self, round=number, parts=parts)

    def with_round_ended(self, rules: Rules, coup: Coup) -> "Returns":
        drifts = {
            code: _add_round(self.drifts.get(code, Drift()), rules, coup, spots)
            for code, spots in self.parts.items()
        }
        return Returns(self.drifts | drifts)


def _add_round(before: Drift, rules: Rules, coup: Coup, spots: Mapping[str, Staked]) -> Drift:
    """Add a round to the drift.

    One coup decides all its wagers, so they count as one sample, and wagers on opposite hands offset each other.
    """
    encoded, excess, variance, lumps = canonical.encode(rules), 0.0, 0.0, 0.0
    for spot, each in spots.items():
        moments = _moments(encoded, spot)
        # Add back what was lost by rounding payouts down, because that part is not random.
        rounding = min(max(float(each.staked * (1 + gain_of(rules, coup, spot)) - each.paid), 0), each.wagers)
        excess += each.paid + rounding - each.staked * moments.return_
        variance += sum(
            each.staked * other.staked * _covariance(encoded, *sorted((spot, name)))
            for name, other in spots.items()
        )
        lumps += each.staked**4 * moments.tail
    variance = max(variance, 0)
    return Drift(
        before.excess * _FADE + excess,
        before.variance * _FADE**2 + variance,
        before.lumps * _FADE**4 + lumps + 2 * variance**2,
    )


class _Moments(NamedTuple):
    return_: float
    # By how much the fourth moment exceeds that of a normal distribution.
    tail: float


@lru_cache(maxsize=4096)
def _moments(rules: bytes, spot: str) -> _Moments:
    odds = exact_odds(msgspec.json.decode(rules, type=Rules)).spots[spot]
    fourth = float(sum((gain + odds.house_edge) ** 4 * chance for gain, chance in odds.gains.items()))
    return _Moments(odds.return_, max(fourth - 3 * odds.standard_deviation**4, 0))


@lru_cache(maxsize=16_384)
def _covariance(encoded: bytes, one: str, other: str) -> float:
    _, together = gain_moments(msgspec.json.decode(encoded, type=Rules), {one: 1, other: 1})
    if one == other:
        return together
    return (together - _covariance(encoded, one, one) - _covariance(encoded, other, other)) / 2
