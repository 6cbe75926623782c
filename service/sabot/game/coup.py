"""A coup: the two hands of a round, and who won."""

from typing import Literal

from sabot.event import Value
from sabot.game.cards import Card, total

Side = Literal["player", "banker"]
Winner = Literal["player", "banker", "tie"]
Hand = tuple[Card, ...]

MAX_COUP_CARDS = 6


def is_natural(hand: Hand) -> bool:
    return len(hand) == 2 and total(hand) >= 8


class Coup(Value, frozen=True):
    player: Hand = ()
    banker: Hand = ()

    def hand(self, side: Side) -> Hand:
        return self.player if side == "player" else self.banker

    def with_card(self, side: Side, card: Card) -> "Coup":
        if side == "player":
            return Coup((*self.player, card), self.banker)
        return Coup(self.player, (*self.banker, card))

    @property
    def size(self) -> int:
        return len(self.player) + len(self.banker)

    @property
    def winner(self) -> Winner:
        lead = total(self.player) - total(self.banker)
        if lead == 0:
            return "tie"
        return "player" if lead > 0 else "banker"
