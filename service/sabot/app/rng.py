"""Shuffles and raw bytes for a lab, made as a table makes them, from a master secret that is then forgotten."""

import random
import secrets
from collections.abc import Iterator
from itertools import count

from sabot.game.cards import DECK, Card
from sabot.game.shoe import chain, deal_shoe, mix_salt, randomness
from sabot.table.dealer import Dealer


def _seeds_and_salts(decks: int) -> Iterator[tuple[bytes, bytes]]:
    masters = {"lab": secrets.token_bytes(32)}
    for number in count(1):
        dealer = Dealer("lab/table/rng", secrets.token_hex(16), masters)
        shoe = dealer.commit(number, decks)
        yield (
            bytes.fromhex(dealer.retire(shoe, "finished").seed or ""),
            mix_salt(bytes.fromhex(shoe.commitment), []),
        )


def shuffles(decks: int) -> Iterator[list[Card]]:
    return ([card for card, _ in deal_shoe(seed, decks, salt)] for seed, salt in _seeds_and_salts(decks))


def raw_bytes(decks: int = 8) -> Iterator[bytes]:
    """A shoe at a time: the 32 bytes behind each card, before they are reduced to a place."""
    for seed, salt in _seeds_and_salts(decks):
        yield b"".join(randomness(link, salt) for link in chain(seed, decks)[1:])


def biased_shuffles(decks: int) -> Iterator[list[Card]]:
    """A control for the tests: each card is swapped with any place, not only a later one, and a tenth stay put."""
    while True:
        shoe = list(DECK) * decks
        for here in range(len(shoe) * 9 // 10):
            there = random.randrange(len(shoe) * 9 // 10)
            shoe[here], shoe[there] = shoe[there], shoe[here]
        yield shoe
