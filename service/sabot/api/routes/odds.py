"""Presets and exact odds."""

from typing import Any

from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.rule_schemas import RulesSchema, preset
from sabot.app.service import Caller, Service
from sabot.app.tables.tables import read_table
from sabot.game.presets import PRESETS, SIDE_BETS, build_rules
from sabot.lab.odds import odds_figures

routes = Routes("odds", "Exact figures for a coup from a full shoe, before any rounding of winnings.")

_PERCENT = {"description": "In percent."}


class OutcomeSchema(Schema):
    gain = fields.Float(required=True, metadata={"description": "Per unit staked; -1 is a loss."})
    probability = fields.Float(required=True)


class SpotOddsSchema(Schema):
    win = fields.Float(required=True)
    returned = fields.Float(required=True)
    lose = fields.Float(required=True)
    outcomes = fields.List(fields.Nested(OutcomeSchema), required=True)
    house_edge = fields.Float(required=True, metadata=_PERCENT)
    return_ = fields.Float(required=True, data_key="return", metadata=_PERCENT)
    standard_deviation = fields.Float(required=True, metadata={"description": "Per unit staked."})
    warning = f.nullable(fields.String, "Why a table must list this spot in `acknowledge`.")


class OddsSchema(Schema):
    sequences = fields.Integer(
        required=True, metadata={"description": "Ordered six-card sequences in the shoe."}
    )
    counts = fields.Dict(
        values=fields.Integer(),
        required=True,
        metadata={"description": "The number of those sequences, by winner."},
    )
    house_edge = fields.Dict(values=fields.Float(), required=True, metadata=_PERCENT)
    spots = fields.Dict(values=fields.Nested(SpotOddsSchema), required=True)


class PresetQuery(f.Input):
    preset = preset()
    decks = f.WholeInUrl(0, 100)


class RuleSetSchema(f.Input):
    rules = fields.Nested(RulesSchema, load_default=dict)


class PresetsSchema(Schema):
    presets = fields.Dict(values=fields.Nested(RulesSchema), required=True)
    side_bets = fields.Dict(values=fields.Dict(values=fields.String()), required=True)


@routes.add("GET /presets", "auditor", PresetsSchema)
def list_presets(service: Service, caller: Caller) -> object:
    """List the presets, and the usual odds of each side bet."""
    return {"presets": PRESETS, "side_bets": SIDE_BETS}


@routes.add("GET /odds", "auditor", OddsSchema, query=PresetQuery)
def read_preset_odds(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """Get the odds of a preset, with every side bet."""
    return odds_figures(build_rules(query | {"side_bets": list(SIDE_BETS)}))


@routes.add("POST /odds", "auditor", OddsSchema, body=RuleSetSchema)
def work_out_odds(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Get the odds of any rule set. Nothing is stored."""
    return odds_figures(build_rules(body["rules"]))


@routes.add("GET /tables/<table>/odds", "auditor", OddsSchema, players=True)
def read_table_odds(service: Service, caller: Caller, table_id: str) -> object:
    """Get the odds of the rules in force at a table."""
    table = read_table(service, caller, table_id).table
    return odds_figures((table.live_shoe or table).rules)
