"""A card is its rank and suit as two characters, such as `TH`."""

from collections.abc import Iterable

Card = str

RANKS = "A23456789TJQK"
SUITS = "SHDC"
DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)


class _Values(dict[Card, int]):
    """Holds only the deck's cards, so `in` tests for a real card. A rank written alone can be looked up too."""

    def __missing__(self, rank: str) -> int:
        if len(rank) != 1:
            raise KeyError(rank)
        return self[rank + SUITS[0]]


VALUE = _Values({card: min(RANKS.index(card[0]) + 1, 10) % 10 for card in DECK})


def total(cards: Iterable[Card]) -> int:
    return sum(VALUE[card] for card in cards) % 10
