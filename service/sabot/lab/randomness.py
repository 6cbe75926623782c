"""Three statistical tests of whole shuffled shoes. Each allows for dealing without replacement."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import erfc, sqrt
from operator import mul

from msgspec import Struct

from sabot.game.cards import DECK, Card

# The probability that a fair shuffle fails one test.
FALSE_ALARM = 0.001
# Below this, some cells of the card-by-position table expect fewer than five cards.
MIN_SHUFFLES = 260

_INDEX = {card: index for index, card in enumerate(DECK)}


class TestResult(Struct):
    test: str
    z: float
    p: float
    passed: bool


class ShuffleTests:
    def __init__(self, decks: int) -> None:
        self.shuffles = 0
        self._decks = decks
        self._by_position = [Counter[Card]() for _ in DECK * decks]
        self._runs = self._products = 0

    def add(self, shoe: Sequence[Card]) -> None:
        self.shuffles += 1
        for counts, card in zip(self._by_position, shoe, strict=True):
            counts[card] += 1
        self._runs += 1 + sum(a != b for a, b in pairwise(card[1] in "HD" for card in shoe))
        indexes = [_INDEX[card] for card in shoe]
        self._products += sum(map(mul, indexes, [*indexes[1:], indexes[0]]))

    def results(self) -> list[TestResult]:
        scores = {
            "card_by_position": self._positions_z(),
            "runs": self._runs_z(),
            "serial_correlation": self._serial_z(),
        }
        chances = {test: erfc(abs(z) / sqrt(2)) for test, z in scores.items()}
        return [TestResult(test, round(scores[test], 3), p, p >= FALSE_ALARM) for test, p in chances.items()]

    def _positions_z(self) -> float:
        """Chi-square of how often each card is at each place, made normal by Wilson and Hilferty's cube root."""
        size, expected = len(self._by_position), self.shuffles / len(DECK)
        squares = sum((counts[card] - expected) ** 2 for counts in self._by_position for card in DECK)
        chi_square, freedom = squares / expected * (size - 1) / size, (size - 1) * (len(DECK) - 1)
        spread = 2 / (9 * freedom)
        return float(((chi_square / freedom) ** (1 / 3) - 1 + spread) / sqrt(spread))

    def _runs_z(self) -> float:
        """Wald and Wolfowitz's runs test, on red and black cards."""
        size = len(self._by_position)
        mean, variance = size / 2 + 1, size * (size - 2) / (4 * (size - 1))
        return (self._runs - self.shuffles * mean) / sqrt(self.shuffles * variance)

    def _serial_z(self) -> float:
        """The sum of products of neighbouring cards round the shoe, against its mean and variance over all orders."""
        n = len(self._by_position)
        s1, s2, s3, s4 = (
            self._decks * sum(index**power for index in range(len(DECK))) for power in (1, 2, 3, 4)
        )
        mean = (s1**2 - s2) / (n - 1)
        others = (s1**4 - 4 * s1**2 * s2 + 4 * s1 * s3 + s2**2 - 2 * s4) / ((n - 1) * (n - 2))
        variance = (s2**2 - s4) / (n - 1) + others - mean**2
        return (self._products - self.shuffles * mean) / sqrt(self.shuffles * variance)
