"""Counts every coup that a full shoe can deal. Coups that pay the same on every spot are grouped."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, product
from math import perm

from sabot.game.cards import DECK, VALUE, Card, total
from sabot.game.coup import MAX_COUP_CARDS, Coup, Hand
from sabot.game.drawing import Drawing, next_side
from sabot.game.shoe import shoe_size
from sabot.game.spots import is_pair, is_perfect_pair

# A card of each value, from 0.
_CARDS: tuple[Card, ...] = tuple(rank + "S" for rank in "KA23456789")


def result_of(coup: Coup) -> tuple[int, int, int, int]:
    return total(coup.player), len(coup.player), total(coup.banker), len(coup.banker)


def pairs_of(coup: Coup) -> tuple[bool, ...]:
    return tuple(test(hand) for hand in (coup.player, coup.banker) for test in (is_pair, is_perfect_pair))


def all_sequences(decks: int) -> int:
    """Every count here is out of this many ordered six-card sequences."""
    return perm(shoe_size(decks), MAX_COUP_CARDS)


def _completions(drawing: Drawing, coup: Coup) -> Iterator[Coup]:
    if side := next_side(drawing, coup):
        for card in _CARDS:
            yield from _completions(drawing, coup.with_card(side, card))
    else:
        yield coup


def _starting_with(player: int, banker: int) -> Coup:
    return Coup((_CARDS[player], "QH"), (_CARDS[banker], "QH"))


def count_results(drawing: Drawing, decks: int) -> Counter[Coup]:
    """One coup for each pair of final totals and hand sizes, with the number of sequences that end so."""
    examples: dict[tuple[int, ...], Coup] = {}
    # The drawing rules see only totals, so they are asked once for each pair of two-card totals.
    endings = {
        totals: [
            (
                [VALUE[card] for card in coup.player[2:] + coup.banker[2:]],
                examples.setdefault(result_of(coup), coup),
            )
            for coup in _completions(drawing, _starting_with(*totals))
        ]
        for totals in product(range(10), repeat=2)
    }
    in_shoe = Counter(VALUE[card] for card in DECK * decks)
    undealt = [perm(shoe_size(decks) - 4 - thirds, 2 - thirds) for thirds in range(3)]
    counts: Counter[Coup] = Counter()
    for player, banker in product(combinations_with_replacement(range(10), 2), repeat=2):
        left, ways = [in_shoe[value] for value in range(10)], len(set(player)) * len(set(banker))
        for value in player + banker:
            ways *= left[value]
            left[value] -= 1
        for thirds, coup in endings[sum(player) % 10, sum(banker) % 10]:
            count = ways * undealt[len(thirds)]
            for index, value in enumerate(thirds):
                count *= left[value] - thirds[:index].count(value)
            counts[coup] += count
    return counts


def count_pairs(decks: int) -> Counter[Coup]:
    """One start of a coup for each combination of pairs, with the number of sequences that start so."""
    examples: dict[tuple[bool, ...], Coup] = {}
    counts: Counter[Coup] = Counter()
    # Ranks and suits are interchangeable here, so Player's two cards have four shapes.
    for second, alike in (("AS", 1), ("AH", 3), ("2S", 12), ("2H", 36)):
        for third, fourth in product(DECK, repeat=2):
            cards, ways = ("AS", second, third, fourth), len(DECK) * alike * perm(shoe_size(decks) - 4, 2)
            for index, card in enumerate(cards):
                ways *= decks - cards[:index].count(card)
            coup = Coup(cards[:2], cards[2:])
            counts[examples.setdefault(pairs_of(coup), coup)] += ways
    return counts


def distinct_coups(drawing: Drawing) -> list[Coup]:
    """One coup for each combination of result and pairs that can occur."""
    hands: list[Hand] = [(card, "QH") for card in _CARDS]
    hands += [(card, card[0] + suit) for card in _CARDS[:5] for suit in "SH"]
    coups = (coup for start in product(hands, repeat=2) for coup in _completions(drawing, Coup(*start)))
    return list({(result_of(coup), pairs_of(coup)): coup for coup in coups}.values())
