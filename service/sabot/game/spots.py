"""The spots of the layout, and the named ways in which each can win."""

from collections.abc import Callable

from sabot.game.cards import total
from sabot.game.coup import Coup, Hand, Side, is_natural

Line = Callable[[Coup], bool]
Lines = dict[str, Line]


def is_pair(hand: Hand) -> bool:
    return hand[0][0] == hand[1][0]


def is_perfect_pair(hand: Hand) -> bool:
    return hand[0] == hand[1]


def is_natural_tie(coup: Coup) -> bool:
    return coup.winner == "tie" and is_natural(coup.player)


def _wins(side: Side, with_total: int | None = None, cards: int | None = None) -> Line:
    def met(coup: Coup) -> bool:
        hand = coup.hand(side)
        return coup.winner == side and with_total in (None, total(hand)) and cards in (None, len(hand))

    return met


def _bonus(side: Side) -> Lines:
    def by(points: int) -> Line:
        return lambda coup: (
            coup.winner == side
            and not is_natural(coup.hand(side))
            and abs(total(coup.player) - total(coup.banker)) == points
        )

    return {
        "natural": lambda coup: coup.winner == side and is_natural(coup.hand(side)),
        "natural_tie": is_natural_tie,
        **{f"by_{points}": by(points) for points in range(4, 10)},
    }


def _tie_on(points: int) -> Lines:
    return {"win": lambda coup: total(coup.player) == total(coup.banker) == points}


# These look only at whether each hand's first two cards are a pair, or a perfect one.
PAIR_SPOTS: dict[str, Lines] = {
    "player_pair": {"win": lambda coup: is_pair(coup.player)},
    "banker_pair": {"win": lambda coup: is_pair(coup.banker)},
    "either_pair": {"win": lambda coup: is_pair(coup.player) or is_pair(coup.banker)},
    "perfect_pair": {
        "both_hands": lambda coup: is_perfect_pair(coup.player) and is_perfect_pair(coup.banker),
        "win": lambda coup: is_perfect_pair(coup.player) or is_perfect_pair(coup.banker),
    },
}

# A pay table puts odds on some of a spot's lines. The first of those that the coup meets is paid.
# Apart from the pair spots, a line looks only at each hand's total and size. The exact odds rely on that.
SPOTS: dict[str, Lines] = {
    "player": {"win": _wins("player")},
    "banker": {
        "win_with_6": _wins("banker", 6),
        "win_with_three_card_7": _wins("banker", 7, cards=3),
        "win": _wins("banker"),
    },
    "tie": {"win": lambda coup: coup.winner == "tie"},
    **PAIR_SPOTS,
    "dragon_7": {"win": _wins("banker", 7, cards=3)},
    "panda_8": {"win": _wins("player", 8, cards=3)},
    "player_bonus": _bonus("player"),
    "banker_bonus": _bonus("banker"),
    "small": {"win": lambda coup: coup.size == 4},
    "big": {"win": lambda coup: coup.size > 4},
    "lucky_6": {"two_cards": _wins("banker", 6, cards=2), "three_cards": _wins("banker", 6, cards=3)},
    "super_6": {"win": _wins("banker", 6)},
    **{f"tie_{points}": _tie_on(points) for points in range(10)},
}
MAIN_SPOTS = ("player", "banker", "tie")
