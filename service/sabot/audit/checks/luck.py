"""Judges whether the wagers that were called off would have won more than chance explains.

A count of standard deviations misleads where stakes are uneven or odds are long: one Tie that would have won is
three of them. Chernoff's bound holds for any stakes. docs/log.md gives the formula.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import msgspec

from sabot import canonical
from sabot.game.odds import gain_of
from sabot.game.outcomes import all_sequences, count_pairs, count_results
from sabot.game.rules import Rules
from sabot.game.spots import PAIR_SPOTS

# Honest play is called suspicious at most this often, and usually about a tenth as often.
SUSPICIOUS_CHANCE = 1 / 40
# The bound holds at every rate. One of these is near the best for any stake from 1 to 10^12.
_RATES = [2 ** (3 - step / 2) for step in range(110)]

Stakes = tuple[tuple[str, int], ...]


@lru_cache(maxsize=32)
def _chances(encoded: bytes) -> list[tuple[list[str], Counter[tuple[float, ...]]]]:
    """For the spots on the result, and for those on pairs: how many sequences give each list of gains."""
    rules, parts = msgspec.json.decode(encoded, type=Rules), []
    for on_pairs, coups in (
        (False, count_results(rules.drawing, rules.decks)),
        (True, count_pairs(rules.decks)),
    ):
        spots, counts = (
            [spot for spot in rules.pays if (spot in PAIR_SPOTS) == on_pairs],
            Counter[tuple[float, ...]](),
        )
        for coup, count in coups.items():
            counts[tuple(float(gain_of(rules, coup, spot)) for spot in spots)] += count
        parts.append((spots, +counts))
    return parts


@lru_cache(maxsize=256)
def _log_moments(encoded: bytes, decks: int, stakes: Stakes) -> list[float]:
    """At each rate, log E[exp(rate * gain)] for one coup. Pairs are taken as independent of the result."""
    moments, staked, sequences = [0.0] * len(_RATES), dict(stakes), all_sequences(decks)
    for spots, counts in _chances(encoded):
        gains = Counter[float]()
        for each, count in counts.items():
            gains[sum(staked.get(spot, 0) * gain for spot, gain in zip(spots, each, strict=True))] += count
        best = max(gains)
        for index, rate in enumerate(_RATES if len(gains) > 1 or best else ()):
            mean = sum(count * math.exp(rate * (gain - best)) for gain, count in gains.items()) / sequences
            moments[index] += rate * best + math.log(mean)
    return moments


class Luck:
    """The called-off wagers of one currency."""

    def __init__(self) -> None:
        self._gain = 0
        self._moments = [0.0] * len(_RATES)
        # Wagers on one coup are not independent, so they are gathered and count as one.
        self._coup: object = None
        self._rules: Rules | None = None
        self._stakes = Counter[str]()

    def add(self, coup: object, rules: Rules, wagers: Mapping[str, int], gain: int) -> None:
        """`coup` names the coup, and `gain` is the payout less the stakes."""
        if coup != self._coup:
            self._moments = self._all_moments()
            self._coup, self._rules, self._stakes = coup, rules, Counter()
        self._stakes.update(wagers)
        self._gain += gain

    def _all_moments(self) -> list[float]:
        if self._rules is None:
            return self._moments
        last = _log_moments(canonical.encode(self._rules), self._rules.decks, tuple(self._stakes.items()))
        return [before + moment for before, moment in zip(self._moments, last, strict=True)]

    @property
    def is_suspicious(self) -> bool:
        bounds = (
            moment - rate * self._gain for rate, moment in zip(_RATES, self._all_moments(), strict=True)
        )
        return min(bounds) < math.log(SUSPICIOUS_CHANCE)
