"""Shuffles and raw bytes for a test lab. They come from the production code, with a throwaway master secret."""

from collections.abc import Callable, Iterator
from itertools import count

from sabot.game.cards import DECK, Card
from sabot.game.shoe import chain, deal_shoe, mix_salt, randomness
from sabot.table.dealer import Dealer

# Gives that many random bytes.
Entropy = Callable[[int], bytes]


def _seeds_and_salts(decks: int, entropy: Entropy) -> Iterator[tuple[bytes, bytes]]:
    masters = {"lab": entropy(32)}
    for number in count(1):
        dealer = Dealer("lab/table/rng", entropy(16).hex(), masters)
        shoe = dealer.commit(number, decks)
        seed = bytes.fromhex(dealer.retire(shoe, "finished").seed or "")
        yield seed, mix_salt(bytes.fromhex(shoe.commitment), [])


def shuffles(decks: int, entropy: Entropy) -> Iterator[list[Card]]:
    return (
        [card for card, _ in deal_shoe(seed, decks, salt)] for seed, salt in _seeds_and_salts(decks, entropy)
    )


def raw_bytes(decks: int, entropy: Entropy) -> Iterator[bytes]:
    """A shoe at a time: the 32 bytes behind each card, before they are reduced to a place."""
    for seed, salt in _seeds_and_salts(decks, entropy):
        yield b"".join(randomness(link, salt) for link in chain(seed, decks)[1:])


def biased_shuffles(decks: int, entropy: Entropy) -> Iterator[list[Card]]:
    """Biased shuffles, which the tests must reject.

    Each card is swapped with any place instead of a later one, and the last tenth of the shoe is not shuffled.
    """
    while True:
        shoe = list(DECK) * decks
        for here in range(len(shoe) * 9 // 10):
            there = int.from_bytes(entropy(8)) % (len(shoe) * 9 // 10)
            shoe[here], shoe[there] = shoe[there], shoe[here]
        yield shoe
