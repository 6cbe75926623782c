"""The spots of the layout, and the named ways in which each can win."""

from collections.abc import Callable

from sabot.game.coup import Coup

Line = Callable[[Coup], bool]

# A pay table puts odds on some of a spot's lines. The first of those that the coup meets is paid.
SPOTS: dict[str, dict[str, Line]] = {
    "player": {"win": lambda coup: coup.winner == "player"},
    "banker": {"win": lambda coup: coup.winner == "banker"},
    "tie": {"win": lambda coup: coup.winner == "tie"},
}
