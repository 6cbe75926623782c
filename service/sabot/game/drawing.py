"""The rules for drawing a third card. They are data, so each log is replayed with the rules that it records."""

from collections.abc import Iterable

from sabot.event import Value
from sabot.game.cards import VALUE, Card, total
from sabot.game.coup import Coup, Side, is_natural


class Drawing(Value, frozen=True):
    # The two-card totals on which each hand draws.
    player: tuple[int, ...]
    banker_if_player_stood: tuple[int, ...]
    # Banker's total, "0" to "7", and the values of Player's third card against which it draws.
    banker_if_player_drew: dict[str, tuple[int, ...]]


def _span(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1))


STANDARD_DRAWING = Drawing(
    player=_span(0, 5),
    banker_if_player_stood=_span(0, 5),
    banker_if_player_drew={
        "0": _span(0, 9),
        "1": _span(0, 9),
        "2": _span(0, 9),
        "3": (*_span(0, 7), 9),
        "4": _span(2, 7),
        "5": _span(4, 7),
        "6": _span(6, 7),
        "7": (),
    },
)


class OutOfCards(ValueError):
    pass


def next_side(drawing: Drawing, coup: Coup) -> Side | None:
    """The hand that takes the next card, or None when the coup is complete."""
    player, banker = coup.player, coup.banker
    if len(banker) < 2:
        return "player" if len(player) == len(banker) else "banker"
    if len(banker) == 3 or is_natural(player) or is_natural(banker):
        return None
    if len(player) == 3:
        return "banker" if VALUE[player[2]] in drawing.banker_if_player_drew[str(total(banker))] else None
    if total(player) in drawing.player:
        return "player"
    return "banker" if total(banker) in drawing.banker_if_player_stood else None


def play_coup(drawing: Drawing, cards: Iterable[Card]) -> Coup:
    """Deal one coup, taking no more of `cards` than it needs."""
    coup, source = Coup(), iter(cards)
    while side := next_side(drawing, coup):
        card = next(source, None)
        if card is None:
            raise OutOfCards(f"the coup needs card {coup.size + 1}, for {side.title()}")
        coup = coup.with_card(side, card)
    return coup
