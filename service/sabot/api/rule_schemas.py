"""The schemas of rules and limits. They check only the shape; `game` and `table` check the meaning."""

from typing import Any, get_args

import msgspec
from marshmallow import fields, post_dump, post_load

from sabot.api import fields as f
from sabot.game.presets import PRESETS
from sabot.game.rules import ODDS, Rounding, TiePolicy
from sabot.table.limits import Limits

_LARGE = 10**9


def _totals() -> fields.List[int]:
    return fields.List(f.Whole(0, 9))


def preset(**options: Any) -> f.Text:
    return f.Text(r"[\s\S]{1,64}", f"one of {', '.join(PRESETS)}", **options)


class DrawingSchema(f.Input):
    player = _totals()
    banker_if_player_stood = _totals()
    banker_if_player_drew = f.Map(_totals())


class BeaconSchema(f.Input):
    """A drand chain. Settings that you omit have the values of the quicknet chain."""

    public_key = f.Text(r"[0-9a-f]{192}", "192 lower-case hex digits")
    genesis = f.Whole(
        0, 1 << 32, unit="seconds since 1970", metadata={"description": "In seconds since 1970."}
    )
    period_seconds = f.Whole(0, _LARGE)
    margin_seconds = f.Whole(
        0, _LARGE, metadata={"description": "The least time between a round's deadline and its beacon."}
    )


class RulesSchema(f.Input):
    """A table's rules. In a request, settings that you send override the preset's. A reply has all settings."""

    preset = preset(load_only=True)
    side_bets = f.names(
        load_only=True,
        metadata={"description": "Side bets to add, at their usual odds. An empty list removes them all."},
    )
    decks = f.Whole(0, _LARGE, metadata={"description": "6 or 8."})
    burn = f.Flag()
    cut_card = f.Whole(0, _LARGE, metadata={"description": "Cards from the end; at least 14."})
    shuffle_every_coup = f.Flag()
    drawing = fields.Nested(DrawingSchema)
    pays = f.Map(
        f.Map(f.Text(ODDS, 'whole-number odds such as "9:1" or "19:20"', allow_none=True), allow_none=True),
        metadata={"description": "Odds by spot and line. Null removes a spot or a line."},
    )
    last_coups = f.Map(
        f.Whole(0, _LARGE, allow_none=True),
        metadata={
            "description": "The last coup of a shoe on which a side bet is taken. An empty object removes them all."
        },
    )
    ties = f.one_of(*get_args(TiePolicy))
    rounding = f.one_of(*get_args(Rounding))
    abandon_after_seconds = f.Whole(0, _LARGE)
    beacon = fields.Nested(BeaconSchema, allow_none=True)

    @post_dump
    def _as_logged(self, shown: dict[str, Any], **_: object) -> dict[str, Any]:
        """Drop null settings, as the log does, so that the rules in a reply hash to the round's `rules_hash`."""
        return {name: value for name, value in shown.items() if value is not None}


class SpotLimitsSchema(f.Input):
    min = f.amount(allow_none=True)
    max = f.amount(allow_none=True)


class CurrencyLimitsSchema(f.Input):
    min = f.amount()
    max = f.amount(allow_none=True)
    spots = f.Map(fields.Nested(SpotLimitsSchema))
    max_loss = f.amount(allow_none=True)


class LimitsSchema(CurrencyLimitsSchema):
    other_currencies = f.Map(fields.Nested(CurrencyLimitsSchema), keys=f.Currency())
    both_hands = f.Flag()

    @post_load
    def _build(self, loaded: dict[str, Any], **_: object) -> Limits:
        return msgspec.convert(loaded, Limits)


class CurrencyLimitsPatchSchema(CurrencyLimitsSchema):
    min = f.amount(allow_none=True)
    spots = f.Map(fields.Nested(SpotLimitsSchema, allow_none=True), allow_none=True)


class LimitsPatchSchema(CurrencyLimitsPatchSchema):
    other_currencies = f.Map(
        fields.Nested(CurrencyLimitsPatchSchema, allow_none=True), keys=f.Currency(), allow_none=True
    )
    both_hands = f.Flag()
