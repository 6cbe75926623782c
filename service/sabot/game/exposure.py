"""Finds the coups that can cause a table's largest loss, for any set of stakes."""

from functools import lru_cache
from operator import ge

import msgspec

from sabot import canonical
from sabot.game.odds import gain_of
from sabot.game.outcomes import distinct_coups
from sabot.game.payouts import Paytable
from sabot.game.rules import Rules


def worst_cases(rules: Rules) -> list[Paytable]:
    """The paytables of those coups, in a fixed order.

    A coup is left out if another coup pays at least as much on every spot.
    """
    return _worst_cases(canonical.encode(rules))


@lru_cache(maxsize=256)
def _worst_cases(encoded: bytes) -> list[Paytable]:
    rules = msgspec.json.decode(encoded, type=Rules)
    # Floats only rank the odds here, and keep their order: each is a ratio of numbers under 10^5.
    by_gains = {
        tuple(float(gain_of(rules, coup, spot)) for spot in rules.pays): coup
        for coup in distinct_coups(rules.drawing)
    }
    kept: list[tuple[float, ...]] = []
    for gains in sorted(by_gains, reverse=True):
        if not any(all(map(ge, other, gains)) for other in kept):
            kept.append(gains)
    return [Paytable(rules, by_gains[gains]) for gains in kept]
