"""A card is its rank and suit as two characters, such as `TH`."""

import re
from collections.abc import Iterable

Card = str

RANKS = "A23456789TJQK"
SUITS = "SHDC"
DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
VALUE: dict[Card, int] = {card: min(RANKS.index(card[0]) + 1, 10) % 10 for card in DECK}

_SUIT_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", "SHDCSHDC", "\ufe0e\ufe0f")
_SEPARATORS = re.compile(r"""[\s,;|"'\[\]]+""")


class NotACard(ValueError):
    pass


def total(cards: Iterable[Card]) -> int:
    return sum(VALUE[card] for card in cards) % 10


def parse_cards(text: str) -> list[Card]:
    """Read cards as people type them: `10h`, `Th` or `T♥`, between spaces or commas."""
    cards = []
    for word in filter(None, _SEPARATORS.split(text)):
        card = word.translate(_SUIT_SYMBOLS).upper().replace("10", "T")
        if card not in VALUE:
            raise NotACard(
                f"{word[:20]!r} is not a card: write a rank (A 2-9 T J Q K, or 10) and a suit (S H D C)"
            )
        cards.append(card)
    return cards
