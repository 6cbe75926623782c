"""The shoe: a Fisher-Yates shuffle whose steps are keyed by a hash chain (docs/shoe.md).

A card's link proves it and every card before it, and says nothing about the next.
"""

import hmac
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from sabot.game.cards import DECK, VALUE, Card

NO_BEACON = bytes(32)

# For each coup of a shoe so far: its first card's position, and its beacon's randomness in hex.
Beacons = Sequence[tuple[int, str]]


def shoe_size(decks: int) -> int:
    return len(DECK) * decks


def link_before(link: bytes) -> bytes:
    return sha256(b"sabot/link/v1" + link).digest()


def chain(seed: bytes, decks: int) -> list[bytes]:
    """Every link by position: the commitment stands at 0 and the seed last."""
    links = [seed]
    for _ in range(shoe_size(decks)):
        links.append(link_before(links[-1]))
    return links[::-1]


def hash_client_seed(seed: str) -> bytes:
    return sha256(seed.encode()).digest()


def mix_salt(commitment: bytes, seed_hashes: Iterable[bytes]) -> bytes:
    return sha256(b"sabot/salt/v1" + commitment + b"".join(seed_hashes)).digest()


def randomness(link: bytes, salt: bytes, beacon: bytes = NO_BEACON, attempt: int = 0) -> bytes:
    """The 32 bytes from which one card is chosen."""
    return hmac.digest(link, b"sabot/card/v1" + salt + beacon + bytes([attempt]), "sha256")


def pick(link: bytes, salt: bytes, beacon: bytes, left: int) -> int:
    """Choose a number from 0 to `left` - 1. Rejection sampling makes each equally likely."""
    unbiased = 2**256 - 2**256 % left
    for attempt in range(256):
        x = int.from_bytes(randomness(link, salt, beacon, attempt))
        if x < unbiased:
            return x % left
    raise ArithmeticError("256 draws in a row were out of range")


class Shuffle:
    """A shoe being dealt, one link at a time."""

    def __init__(self, decks: int, salt: bytes) -> None:
        self._cards = list(DECK) * decks
        self._salt = salt
        self.drawn = 0

    @property
    def left(self) -> int:
        return len(self._cards) - self.drawn

    def draw(self, link: bytes, beacon: bytes = NO_BEACON) -> Card:
        cards, here = self._cards, self.drawn
        there = here + pick(link, self._salt, beacon, self.left)
        cards[here], cards[there] = cards[there], cards[here]
        self.drawn += 1
        return cards[here]


def beacon_at(beacons: Beacons, position: int) -> bytes:
    """The beacon randomness of the coup that contains the card at `position`."""
    return next((bytes.fromhex(value) for first, value in reversed(beacons) if first <= position), NO_BEACON)


def deal_shoe(seed: bytes, decks: int, salt: bytes, beacons: Beacons = ()) -> Iterator[tuple[Card, bytes]]:
    """Every card of a shoe in order, with its link."""
    shuffle = Shuffle(decks, salt)
    return (
        (shuffle.draw(link, beacon_at(beacons, shuffle.drawn + 1)), link) for link in chain(seed, decks)[1:]
    )


def burn_count(turned: Card) -> int:
    """How many cards a burn takes, the turned one included."""
    return 1 + (VALUE[turned] or 10)
