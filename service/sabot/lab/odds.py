"""Exact odds in the figures that people quote: probabilities from 0 to 1, edges and returns in percent."""

from fractions import Fraction

from msgspec import Struct, field

from sabot.game.odds import SpotOdds, exact_odds, warning_for
from sabot.game.rules import Rules


class Outcome(Struct):
    # Per unit staked: -1 is a loss and 0 a returned stake.
    gain: float
    probability: float


class SpotFigures(Struct):
    win: float
    returned: float
    lose: float
    outcomes: list[Outcome]
    house_edge: float
    return_: float = field(name="return")
    standard_deviation: float
    warning: str | None


class OddsFigures(Struct):
    sequences: int
    counts: dict[str, int]
    house_edge: dict[str, float]
    spots: dict[str, SpotFigures]


def odds_figures(rules: Rules) -> OddsFigures:
    odds = exact_odds(rules)
    spots = {spot: _figures(each) for spot, each in odds.spots.items()}
    return OddsFigures(
        odds.sequences, odds.counts, {spot: each.house_edge for spot, each in spots.items()}, spots
    )


def _figures(odds: SpotOdds) -> SpotFigures:
    return SpotFigures(
        win=odds.win,
        returned=float(odds.gains.get(Fraction(0), 0)),
        lose=float(odds.gains.get(Fraction(-1), 0)),
        outcomes=[Outcome(float(gain), float(chance)) for gain, chance in odds.gains.items()],
        house_edge=float(odds.house_edge * 100),
        return_=float(100 - odds.house_edge * 100),
        standard_deviation=odds.standard_deviation,
        warning=warning_for(odds),
    )
