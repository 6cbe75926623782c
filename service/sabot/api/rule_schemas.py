"""Rules and limits as the API takes and shows them. Whether they make sense is for `game` and `table` to say."""

from typing import Any

import msgspec
from marshmallow import fields, post_load

from sabot.api import fields as f
from sabot.game.rules import ODDS
from sabot.table.limits import Limits

_LARGE = 10**9


def _totals() -> fields.List[int]:
    return fields.List(f.Whole(0, 9))


class DrawingSchema(f.Input):
    player = _totals()
    banker_if_player_stood = _totals()
    banker_if_player_drew = f.Map(_totals())


class RulesSchema(f.Input):
    """In a request, each setting replaces the preset's. A reply has them all."""

    preset = f.Text(r"[\s\S]{1,64}", "a preset's name; standard by default", load_only=True)
    decks = f.Whole(0, _LARGE, metadata={"description": "6 or 8."})
    burn = f.Flag()
    cut_card = f.Whole(0, _LARGE, metadata={"description": "Cards from the end; at least 14."})
    drawing = fields.Nested(DrawingSchema, dump_only=True)
    pays = f.Map(
        f.Map(f.Text(ODDS, 'odds such as "9:1"')), metadata={"description": "Odds by spot and line."}
    )
    ties = fields.String(dump_only=True)
    rounding = fields.String(dump_only=True)
    abandon_after_seconds = f.Whole(0, _LARGE)


class LimitsSchema(f.Input):
    min = f.amount()
    max = f.amount(allow_none=True)

    @post_load
    def _build(self, loaded: dict[str, Any], **_: object) -> Limits:
        return msgspec.convert(loaded, Limits)
