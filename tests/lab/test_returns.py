import random
from fractions import Fraction

import pytest

from sabot.game.odds import exact_odds
from sabot.game.presets import STANDARD
from sabot.lab.returns import ReturnTally

SPOTS = exact_odds(STANDARD).spots
ONE_LARGE = [100] * 114 + [50_000]


def row(spot, stakes, gains):
    tally = ReturnTally()
    for stake, gain in zip(stakes, gains, strict=True):
        tally.add_round(SPOTS[spot], gain, 1, stake, int(stake * (1 + gain)))
    return tally.row("EUR", spot)


def dealt(spot, count, rng, kind=Fraction):
    gains = SPOTS[spot].gains
    return rng.choices(list(map(kind, gains)), list(map(float, gains.values())), k=count)


@pytest.mark.parametrize(
    ("spot", "stakes"),
    [
        ("tie", ONE_LARGE),
        ("tie", [100] * 112 + [50_000] * 3),
        ("tie", [100] * 115),
        ("player", [int(100 * 1.07**n) for n in range(115)]),
    ],
)
def test_honest_play_leaves_the_band_at_most_three_times_in_a_thousand(spot, stakes):
    # The band depends on the stakes alone, so one band serves every trial.
    rng, trials, staked = random.Random(1), 5000, sum(stakes)
    band = row(spot, stakes, dealt(spot, len(stakes), rng))
    returns = (
        100 + 100 * sum(map(float.__mul__, dealt(spot, 115, rng, float), map(float, stakes))) / staked
        for _ in range(trials)
    )
    assert sum(not band.low <= round(each, 4) <= band.high for each in returns) <= 0.003 * trials


def test_one_large_win_is_luck_but_four_of_four_are_not():
    small = dealt("tie", 114, random.Random(1))
    assert row("tie", ONE_LARGE, [*small, Fraction(8)]).status == "within"
    assert row("tie", ONE_LARGE + [50_000] * 3, small + [Fraction(8)] * 4).status == "ALERT"


def test_a_house_that_turns_one_win_in_four_into_a_loss_is_caught_at_uneven_stakes():
    rng = random.Random(1)
    gains = [
        Fraction(-1) if gain > 0 and rng.random() < 0.25 else gain for gain in dealt("player", 1500, rng)
    ]
    found = row("player", rng.choices([100, 500, 2500], k=1500), gains)
    assert (found.status, found.actual_return < found.low) == ("ALERT", True)
