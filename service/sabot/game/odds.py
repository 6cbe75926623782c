"""Exact odds of a rule set, from a full shoe, through the code that deals and pays."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.game.coup import Coup
from sabot.game.drawing import Drawing
from sabot.game.outcomes import all_sequences, count_pairs, count_results
from sabot.game.payouts import odds_paid
from sabot.game.rules import Rules, check_name
from sabot.game.spots import PAIR_SPOTS, SPOTS

LEAST_RETURN = Fraction(3, 4)
LOSS = Fraction(-1)


@dataclass(frozen=True)
class SpotOdds:
    """The probability of each gain per unit staked, before any rounding."""

    gains: dict[Fraction, Fraction]

    @cached_property
    def win(self) -> float:
        return float(sum(chance for gain, chance in self.gains.items() if gain > 0))

    @cached_property
    def return_(self) -> float:
        return float(1 - self.house_edge)

    @cached_property
    def house_edge(self) -> Fraction:
        return -sum((gain * chance for gain, chance in self.gains.items()), Fraction())

    @cached_property
    def standard_deviation(self) -> float:
        return float(
            sum((gain + self.house_edge) ** 2 * chance for gain, chance in self.gains.items()) ** 0.5
        )


class ExactOdds(NamedTuple):
    sequences: int
    counts: dict[str, int]
    spots: dict[str, SpotOdds]


@lru_cache(maxsize=32)
def _counts(drawing: bytes, decks: int) -> tuple[Counter[Coup], Counter[Coup]]:
    return count_results(msgspec.json.decode(drawing, type=Drawing), decks), count_pairs(decks)


def gain_of(rules: Rules, coup: Coup, spot: str) -> Fraction:
    odds = odds_paid(rules, coup, spot)
    return LOSS if odds is None else odds.gain


def exact_odds(rules: Rules) -> ExactOdds:
    return _exact_odds(canonical.encode(rules))


@lru_cache(maxsize=256)
def _exact_odds(encoded: bytes) -> ExactOdds:
    rules = msgspec.json.decode(encoded, type=Rules)
    results, pairs = _counts(canonical.encode(rules.drawing), rules.decks)
    sequences = all_sequences(rules.decks)

    def spot_odds(spot: str) -> SpotOdds:
        counts: Counter[Fraction] = Counter()
        for coup, count in (pairs if spot in PAIR_SPOTS else results).items():
            counts[gain_of(rules, coup, spot)] += count
        return SpotOdds({gain: Fraction(counts[gain], sequences) for gain in sorted(counts, reverse=True)})

    winners = dict.fromkeys(("player", "banker", "tie"), 0)
    for coup, count in results.items():
        winners[coup.winner] += count
    return ExactOdds(sequences, winners, {spot: spot_odds(spot) for spot in SPOTS if spot in rules.pays})


def gain_moments(rules: Rules, wagers: Mapping[str, int]) -> tuple[float, float]:
    """The mean and variance of what these wagers gain together. Pairs are taken as independent of the result."""
    mean = variance = 0.0
    results, pairs = _counts(canonical.encode(rules.drawing), rules.decks)
    sequences = all_sequences(rules.decks)
    for counts, on_pairs in ((results, False), (pairs, True)):
        stakes = [(spot, stake) for spot, stake in wagers.items() if (spot in PAIR_SPOTS) == on_pairs]
        outcomes = [
            (sum(stake * float(gain_of(rules, coup, spot)) for spot, stake in stakes), count / sequences)
            for coup, count in counts.items()
        ]
        part = sum(gain * chance for gain, chance in outcomes)
        mean, variance = mean + part, variance + sum((gain - part) ** 2 * chance for gain, chance in outcomes)
    return mean, variance


def warning_for(odds: SpotOdds) -> str | None:
    """Why a table should not offer this wager by accident."""
    if odds.house_edge < 0:
        return f"favours the player by {float(-odds.house_edge):.4%}"
    if 1 - odds.house_edge < LEAST_RETURN:
        return f"returns only {float(1 - odds.house_edge):.4%}"
    return None


def require_acknowledged(rules: Rules, acknowledged: Collection[str]) -> tuple[str, ...]:
    """Refuse rules with an unusual house edge that the admin has not acknowledged. Returns the unusual spots."""
    for spot in acknowledged:
        check_name("acknowledge", spot)
    warnings = {
        spot: warning for spot, odds in exact_odds(rules).spots.items() if (warning := warning_for(odds))
    }
    if any(spot not in acknowledged for spot in warnings):
        causes = "; ".join(f"{spot} {warning}" for spot, warning in warnings.items())
        detail = f"{causes}. To go ahead, send acknowledge: {canonical.encode(list(warnings)).decode()}"
        raise Refusal(Code.EDGE_NOT_ACKNOWLEDGED, detail, "acknowledge")
    return tuple(warnings)
