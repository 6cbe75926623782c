"""What a wager pays. Odds are exact fractions and money is whole minor units."""

import math
from collections.abc import Container, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sabot.game.coup import Coup
from sabot.game.rules import Rules
from sabot.game.spots import SPOTS, is_natural_tie


class Odds(NamedTuple):
    wins: int
    per: int

    @property
    def gain(self) -> Fraction:
        return Fraction(self.wins, self.per)

    def payout(self, stake: int) -> int:
        """The stake and its winnings, which are rounded down."""
        return stake + stake * self.wins // self.per


STAKE_RETURNED = Odds(0, 1)


@lru_cache(maxsize=1024)
def parse_odds(text: str) -> Odds:
    wins, per = text.split(":")
    return Odds(int(wins), int(per))


def _first_met(priced: Container[str], coup: Coup, spot: str) -> str | None:
    return next((line for line, met in SPOTS[spot].items() if line in priced and met(coup)), None)


def paying_line(rules: Rules, coup: Coup, spot: str) -> str | None:
    return _first_met(rules.pays[spot], coup, spot)


def takes_commission(banker_lines: Container[str], coup: Coup) -> bool:
    """A special price for some of Banker's wins is not commission."""
    return _first_met(banker_lines, coup, "banker") == "win"


def commission_on(banker_stake: int, payouts: Mapping[str, int]) -> int:
    """What a win on Banker was paid less than 1:1, with the rounding."""
    return max(2 * banker_stake - payouts.get("banker", 0), 0)


def odds_paid(rules: Rules, coup: Coup, spot: str) -> Odds | None:
    """The odds at which this coup pays a wager on `spot`, or None if the wager loses."""
    if line := paying_line(rules, coup, spot):
        return parse_odds(rules.pays[spot][line])
    if spot in ("player", "banker") and coup.winner == "tie":
        is_returned = rules.ties == "returned" or (rules.ties == "naturals-returned" and is_natural_tie(coup))
        return STAKE_RETURNED if is_returned else None
    return None


def stake_unit(rules: Rules, spot: str) -> int:
    """Every stake on the spot must be a multiple of this."""
    if rules.rounding == "down":
        return 1
    return math.lcm(*(parse_odds(odds).gain.denominator for odds in rules.pays[spot].values()))


class Paytable:
    """The odds of every spot for one round. Without a coup the round is void and every stake goes back."""

    def __init__(self, rules: Rules, coup: Coup | None) -> None:
        self.odds = {
            spot: STAKE_RETURNED if coup is None else odds_paid(rules, coup, spot) for spot in rules.pays
        }

    def payouts(self, wagers: dict[str, int]) -> dict[str, int]:
        paid = {}
        for spot, stake in wagers.items():
            odds = self.odds[spot]
            paid[spot] = odds.payout(stake) if odds else 0
        return paid


def payout_ceiling(rules: Rules, wagers: dict[str, int]) -> int:
    """An upper bound on what any coup can pay for these wagers."""
    ceiling = 0
    for spot, stake in wagers.items():
        ceiling += _best(*rules.pays[spot].values()).payout(stake)
    return ceiling


@lru_cache(maxsize=1024)
def _best(*lines: str) -> Odds:
    return max(map(parse_odds, lines), key=lambda odds: odds.gain)
