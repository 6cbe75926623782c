"""The rule sets and side-bet pay tables that Sabot ships, and how an operator's settings change them."""

from typing import Any

import msgspec
from msgspec.structs import replace

from sabot.errors import invalid
from sabot.game.beacon import QUICKNET
from sabot.game.drawing import STANDARD_DRAWING
from sabot.game.rules import MIN_CUT_CARD, Rules, check_name, check_rules
from sabot.game.spots import MAIN_SPOTS

STANDARD = Rules(
    decks=8,
    burn=True,
    cut_card=MIN_CUT_CARD,
    shuffle_every_coup=False,
    drawing=STANDARD_DRAWING,
    pays={"player": {"win": "1:1"}, "banker": {"win": "19:20"}, "tie": {"win": "8:1"}},
    last_coups={},
    ties="returned",
    rounding="down",
    abandon_after_seconds=3600,
)
_SHORT_TABLEAU = replace(
    STANDARD_DRAWING,
    banker_if_player_stood=(0, 1, 2),
    banker_if_player_drew=STANDARD_DRAWING.banker_if_player_drew | {"3": tuple(range(10)), "6": ()},
)
PRESETS = {
    "standard": STANDARD,
    "ties-lose": replace(STANDARD, ties="lost"),
    "short-tableau": replace(STANDARD, drawing=_SHORT_TABLEAU),
    "no-commission": replace(STANDARD, pays=STANDARD.pays | {"banker": {"win_with_6": "1:2", "win": "1:1"}}),
    "ez": replace(STANDARD, pays=STANDARD.pays | {"banker": {"win_with_three_card_7": "0:1", "win": "1:1"}}),
}

_BONUS = {
    "natural": "1:1",
    "natural_tie": "0:1",
    **{f"by_{points}": f"{odds}:1" for points, odds in enumerate((1, 2, 4, 6, 10, 30), 4)},
}
_TIE_ODDS = (150, 215, 225, 200, 120, 110, 45, 45, 80, 80)
SIDE_BETS: dict[str, dict[str, str]] = {
    "player_pair": {"win": "11:1"},
    "banker_pair": {"win": "11:1"},
    "either_pair": {"win": "5:1"},
    "perfect_pair": {"both_hands": "200:1", "win": "25:1"},
    "dragon_7": {"win": "40:1"},
    "panda_8": {"win": "25:1"},
    "player_bonus": _BONUS,
    "banker_bonus": _BONUS,
    "small": {"win": "3:2"},
    "big": {"win": "27:50"},
    "lucky_6": {"two_cards": "12:1", "three_cards": "20:1"},
    "super_6": {"win": "15:1"},
    **{f"tie_{points}": {"win": f"{odds}:1"} for points, odds in enumerate(_TIE_ODDS)},
}


def build_rules(settings: dict[str, Any], base: Rules = STANDARD) -> Rules:
    """Merge `settings` into `base`, or into the preset that they name.

    A null value removes a setting. An empty `side_bets` or `last_coups` removes all that `base` has.
    """
    overrides = dict(settings)
    if (preset := overrides.pop("preset", None)) is not None:
        if preset not in PRESETS:
            raise invalid("rules.preset", f"unknown preset; the known ones are {', '.join(PRESETS)}")
        base = PRESETS[preset]
    if overrides.get("side_bets") == []:
        base = replace(base, pays={spot: lines for spot, lines in base.pays.items() if spot in MAIN_SPOTS})
    side_bets = overrides.pop("side_bets", [])
    _check_names(overrides)
    is_whole = overrides.keys() >= set(Rules.__struct_fields__) - {"beacon"}
    if is_whole:
        # A complete set of rules, as the API returns it, replaces the base. What it leaves out is not inherited.
        base = replace(base, pays={}, last_coups={}, beacon=None)
    if overrides.get("beacon") is not None:
        base = replace(base, beacon=base.beacon or QUICKNET)
    for spot in side_bets:
        if spot not in SIDE_BETS:
            raise invalid(
                "rules.side_bets", f"unknown side bet {spot}; the known ones are {', '.join(SIDE_BETS)}"
            )
    usual = {
        spot: SIDE_BETS[spot]
        for spot in (*side_bets, *(() if is_whole else overrides.get("pays", ())))
        if spot in SIDE_BETS
    }
    pays = usual | base.pays
    # A side bet that is removed takes its last coup with it.
    offered = _merged(pays, overrides.get("pays", {}))
    inherited = {} if overrides.get("last_coups") == {} else base.last_coups
    last_coups = {spot: last for spot, last in inherited.items() if spot in offered}
    start = msgspec.to_builtins(replace(base, pays=pays, last_coups=last_coups))
    rules = msgspec.convert(_merged(start, overrides), Rules)
    check_rules(rules)
    return rules


def _check_names(overrides: dict[str, Any]) -> None:
    """Refuse unknown spots and lines. This runs before nulls are applied, so a misspelt removal is an error."""
    for setting in ("pays", "last_coups"):
        for spot, value in overrides.get(setting, {}).items():
            check_name(f"rules.{setting}", spot)
            for line in value if isinstance(value, dict) else ():
                check_name(f"rules.{setting}", spot, line)


def _merged(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    merged = base | {
        name: _merged(base.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in overrides.items()
    }
    return {name: value for name, value in merged.items() if value is not None}
