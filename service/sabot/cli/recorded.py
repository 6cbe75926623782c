"""A coup as somebody wrote it down, and where that record disagrees with the rules."""

import re
from typing import NamedTuple, get_args

from sabot.errors import Unusable, as_unusable
from sabot.game.cards import Card
from sabot.game.coup import MAX_COUP_CARDS, Coup, Side, Winner
from sabot.game.drawing import Drawing, OutOfCards, next_side, play_coup
from sabot.game.notation import (
    RESULT,
    SEPARATOR,
    NotACard,
    NotAResult,
    parse_cards,
    parse_winner,
    winner_named,
)

_FIRST_WORD = re.compile(rf"{SEPARATOR}*{RESULT}{SEPARATOR}+")
_LAST_WORD = re.compile(rf"{SEPARATOR}{RESULT}{SEPARATOR}{{0,99}}$")
_LABEL = re.compile(rf"(?<![A-Z]){RESULT}(?![A-Z])")


class Recorded(NamedTuple):
    coup: Coup
    # The cards that the coup did not need.
    rest: list[Card]
    winner: Winner | None
    # How hands that were given whole break the drawing rules.
    misdeal: str | None = None

    @property
    def disagreements(self) -> list[str]:
        found = [self.misdeal] if self.misdeal else []
        if self.winner not in (None, self.coup.winner):
            found.append(f"the recorded winner is {self.winner}, but the cards give {self.coup.winner}")
        return found


def ends_with_winner(text: str) -> bool:
    """Whether the last word can only be a winner. A `T` can also be a ten."""
    found = _LAST_WORD.search(text)
    return bool(found and found[1] != "T")


def from_cells(drawing: Drawing, cells: dict[str, str]) -> Recorded:
    with as_unusable(NotAResult):
        winner = parse_winner(cells["winner"]) if cells.get("winner") else None
    if "cards" in cells:
        return _in_dealing_order(drawing, cells["cards"], winner)
    if "player" not in cells and "banker" not in cells:
        raise Unusable("the header names no cards: call the columns `player` and `banker`, or `cards`")
    return _by_hand(drawing, cells.get("player", ""), cells.get("banker", ""), winner)


def from_text(drawing: Drawing, text: str, winners_come_last: bool = False) -> Recorded:
    """Read `plain` text: cards in dealing order or by hand, perhaps with the winner after or before them."""
    winner, has_suits = None, _has_suits(text)
    if (last := _LAST_WORD.search(text)) and (last[1] != "T" or winners_come_last or has_suits):
        winner, text = winner_named(last[1]), text[: last.start()]
    labels = [found for found in _LABEL.finditer(text) if winner_named(found[1]) != "tie"]
    if {winner_named(found[1]) for found in labels} == {"player", "banker"} and len(labels) == 2:
        one, other = labels
        before, first, second = text[: one.start()], text[one.end() : other.start()], text[other.end() :]
        if re.search(r"\w", before):
            raise Unusable(f"{before.strip()[:20]!r} comes before the hands and belongs to neither")
        return _by_hand(
            drawing, *((first, second) if winner_named(one[1]) == "player" else (second, first)), winner
        )
    if not winner and (first_word := _FIRST_WORD.match(text)) and (first_word[1] != "T" or has_suits):
        winner, text = winner_named(first_word[1]), text[first_word.end() :]
    hands = [cell for cell in re.split(r"[,;|\t/]|\s-\s", text.replace('"', "")) if cell.strip()]
    if winner and len(hands) == 2 and all(len(_cards(hand)) in (2, 3) for hand in hands):
        return _by_hand(drawing, hands[0], hands[1], winner)
    return _in_dealing_order(drawing, text, winner)


def _has_suits(text: str) -> bool:
    """Whether the text has anything but ranks and separators."""
    return bool(re.sub(rf"TEN|ACE|JACK|QUEEN|KING|[0-9ATJQK]|{SEPARATOR}", "", _LABEL.sub("", text)))


def _cards(text: str) -> list[Card]:
    with as_unusable(NotACard):
        return parse_cards(text, suits_needed=False)


def _in_dealing_order(drawing: Drawing, text: str, winner: Winner | None) -> Recorded:
    cards = _cards(text)
    if len(cards) > MAX_COUP_CARDS:
        raise Unusable(f"a coup has at most {MAX_COUP_CARDS} cards, not {len(cards)}")
    with as_unusable(OutOfCards):
        coup = play_coup(drawing, cards)
    return Recorded(coup, cards[coup.size :], winner)


def _by_hand(drawing: Drawing, player: str, banker: str, winner: Winner | None) -> Recorded:
    coup = Coup(tuple(_cards(player)), tuple(_cards(banker)))
    for name, hand in (("Player", coup.player), ("Banker", coup.banker)):
        if len(hand) not in (2, 3):
            raise Unusable(f"a hand has 2 or 3 cards, and {name}'s has {len(hand)}")
    return Recorded(coup, [], winner, _misdeal(drawing, coup))


def _misdeal(drawing: Drawing, coup: Coup) -> str | None:
    dealt = Coup(coup.player[:2], coup.banker[:2])
    for side in get_args(Side):
        should_draw, third = next_side(drawing, dealt) == side, coup.hand(side)[2:]
        if should_draw != bool(third):
            did, rule = ("stood", "draw") if should_draw else ("drew", "stand")
            return f"{side.title()} {did}, but the rules say {rule}"
        if third:
            dealt = dealt.with_card(side, third[0])
    return None
