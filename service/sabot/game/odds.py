"""Exact odds of a rule set, from a full shoe, through the code that deals and pays."""

from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import msgspec

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.game.coup import Coup
from sabot.game.drawing import Drawing
from sabot.game.outcomes import all_sequences, count_pairs, count_results
from sabot.game.payouts import odds_paid
from sabot.game.rules import Rules
from sabot.game.spots import PAIR_SPOTS, SPOTS

LEAST_RETURN = Fraction(3, 4)
LOSS = Fraction(-1)


class SpotOdds(NamedTuple):
    """The probability of each gain per unit staked, before any rounding."""

    gains: dict[Fraction, Fraction]

    @property
    def house_edge(self) -> Fraction:
        return -sum((gain * chance for gain, chance in self.gains.items()), Fraction())

    @property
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


def warning_for(odds: SpotOdds) -> str | None:
    """Why a table should not offer this wager by accident."""
    if odds.house_edge < 0:
        return f"favours the player by {float(-odds.house_edge):.4%}"
    if 1 - odds.house_edge < LEAST_RETURN:
        return f"returns only {float(1 - odds.house_edge):.4%}"
    return None


def require_acknowledged(rules: Rules, acknowledged: Collection[str]) -> tuple[str, ...]:
    """The spots that needed it."""
    warnings = {
        spot: warning for spot, odds in exact_odds(rules).spots.items() if (warning := warning_for(odds))
    }
    if any(spot not in acknowledged for spot in warnings):
        causes = "; ".join(f"{spot} {warning}" for spot, warning in warnings.items())
        detail = f"{causes}. To go ahead, send acknowledge: {canonical.encode(list(warnings)).decode()}"
        raise Refusal(Code.EDGE_NOT_ACKNOWLEDGED, detail, "acknowledge")
    return tuple(warnings)
