"""Plays real shoes with one unit staked on every spot, to compare with the exact odds."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from sabot.game.coup import Coup
from sabot.game.drawing import play_coup
from sabot.game.odds import gain_of
from sabot.game.outcomes import pairs_of, result_of
from sabot.game.rules import Rules
from sabot.game.shoe import burn_count, deal_shoe, shoe_size


def play_shoe(rules: Rules, seed: bytes, salt: bytes) -> Iterator[Coup]:
    cards, left = (card for card, _ in deal_shoe(seed, rules.decks, salt)), shoe_size(rules.decks)
    if rules.burn:
        left -= 1 + len(list(islice(cards, burn_count(next(cards)) - 1)))
    while True:
        coup = play_coup(rules.drawing, cards)
        yield coup
        if rules.is_last_coup(left):
            return
        left -= coup.size


class Simulation:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._examples: dict[object, Coup] = {}
        # By coup and the side bets that had closed by then.
        self._seen: Counter[tuple[Coup, tuple[str, ...]]] = Counter()
        self.winners: Counter[str] = Counter()

    def add_shoe(self, seed: bytes, salt: bytes) -> None:
        rules = self._rules
        for number, coup in enumerate(play_shoe(rules, seed, salt), 1):
            closed = tuple(spot for spot in rules.last_coups if not rules.takes(spot, number))
            self._seen[self._examples.setdefault((result_of(coup), pairs_of(coup)), coup), closed] += 1
            self.winners[coup.winner] += 1

    def house_edge(self, spot: str) -> tuple[int, Fraction]:
        """The number of wagers, and the share of them that the house kept."""
        taken = [(coup, count) for (coup, closed), count in self._seen.items() if spot not in closed]
        wagers = sum(count for _, count in taken)
        gained = sum((gain_of(self._rules, coup, spot) * count for coup, count in taken), Fraction())
        return wagers, -gained / wagers
