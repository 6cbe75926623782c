"""A rule set: everything that decides which cards are dealt and what they pay."""

import re
from typing import Literal

from sabot.errors import invalid
from sabot.event import Value
from sabot.game.beacon import Chain, check_chain
from sabot.game.drawing import STANDARD_DRAWING, Drawing
from sabot.game.shoe import shoe_size
from sabot.game.spots import MAIN_SPOTS, SPOTS

DECKS = (6, 8)
MIN_CUT_CARD = 14
MAX_ABANDON_SECONDS = 30 * 86_400
ODDS = r"(0|[1-9][0-9]{0,4}):([1-9][0-9]{0,4})"
MAX_ODDS = 1000

TiePolicy = Literal["returned", "lost", "naturals-returned"]
Rounding = Literal["down", "refuse"]


class Rules(Value, frozen=True):
    decks: int
    burn: bool
    cut_card: int
    shuffle_every_coup: bool
    drawing: Drawing
    # Spot, line and odds: "19:20" wins 19 for every 20 staked.
    pays: dict[str, dict[str, str]]
    # The last coup of a shoe on which a side bet is taken.
    last_coups: dict[str, int]
    # What a tie does to wagers on Player and Banker.
    ties: TiePolicy
    rounding: Rounding
    abandon_after_seconds: int
    # If set, this chain's randomness goes into each coup, so nobody knows the cards while betting is open.
    beacon: Chain | None = None

    def is_last_coup(self, cards_left: int) -> bool:
        """Whether a coup that starts with this many cards left ends the shoe."""
        return self.shuffle_every_coup or cards_left <= self.cut_card

    def takes(self, spot: str, coup_number: int) -> bool:
        return coup_number <= self.last_coups.get(spot, coup_number)


def check_rules(rules: Rules) -> None:
    """Refuse rules that cannot be played, naming the setting."""
    if rules.decks not in DECKS:
        raise invalid("rules.decks", "must be 6 or 8")
    deepest = shoe_size(rules.decks - 1)
    if not MIN_CUT_CARD <= rules.cut_card <= deepest:
        raise invalid("rules.cut_card", f"must be {MIN_CUT_CARD} to {deepest} with {rules.decks} decks")
    if not 1 <= rules.abandon_after_seconds <= MAX_ABANDON_SECONDS:
        raise invalid("rules.abandon_after_seconds", f"must be 1 to {MAX_ABANDON_SECONDS}")
    _check_drawing(rules.drawing)
    if rules.beacon:
        check_chain(rules.beacon)
    for spot, lines in rules.pays.items():
        _check_pay_lines(spot, lines)
    for spot in ("player", "banker"):
        if "win" not in rules.pays.get(spot, ()):
            raise invalid(f"rules.pays.{spot}.win", "cannot be removed")
    for spot, last in rules.last_coups.items():
        if spot in MAIN_SPOTS or spot not in rules.pays:
            raise invalid(f"rules.last_coups.{spot}", "is not a side bet of this table")
        if not 1 <= last <= shoe_size(rules.decks):
            raise invalid(f"rules.last_coups.{spot}", f"must be 1 to {shoe_size(rules.decks)}")


def _check_drawing(drawing: Drawing) -> None:
    if drawing.banker_if_player_drew.keys() != STANDARD_DRAWING.banker_if_player_drew.keys():
        raise invalid("rules.drawing.banker_if_player_drew", "must have a row for each total from 0 to 7")
    rows = [
        ("player", drawing.player, 7),
        ("banker_if_player_stood", drawing.banker_if_player_stood, 7),
        *((f"banker_if_player_drew.{total}", row, 9) for total, row in drawing.banker_if_player_drew.items()),
    ]
    for name, row, highest in rows:
        if list(row) != sorted(set(row) & set(range(highest + 1))):
            raise invalid(
                f"rules.drawing.{name}", f"must list numbers from 0 to {highest}, rising, once each"
            )


def check_name(path: str, spot: str, line: str | None = None) -> None:
    if spot not in SPOTS:
        raise invalid(f"{path}.{spot}", f"unknown spot; the known ones are {', '.join(SPOTS)}")
    if line is not None and line not in SPOTS[spot]:
        raise invalid(f"{path}.{spot}.{line}", f"unknown line; {spot} has {', '.join(SPOTS[spot])}")


def _check_pay_lines(spot: str, lines: dict[str, str]) -> None:
    if not lines:
        raise invalid(f"rules.pays.{spot}", "must pay on at least one line")
    for line, odds in lines.items():
        check_name("rules.pays", spot, line)
        field = f"rules.pays.{spot}.{line}"
        match = re.fullmatch(ODDS, odds)
        if not match or int(match[1]) > MAX_ODDS * int(match[2]):
            raise invalid(field, f'must be whole-number odds such as "8:1" or "19:20", at most {MAX_ODDS}:1')
