"""A shoe's roads and statistics."""

from functools import partial
from typing import Any

from marshmallow import Schema, fields
from msgspec.structs import asdict

from sabot.api.endpoint import Routes
from sabot.api.versioned import once_per_version
from sabot.app.service import Caller, Service
from sabot.app.tables import roads

routes = Routes("roads", "The scoreboard of a shoe. Columns and rows count from 0 at the top left.")


class CellSchema(Schema):
    column = fields.Integer(required=True)
    row = fields.Integer(required=True)
    mark = fields.String(
        required=True, metadata={"description": "B, P or T; in a derived road, R or B for red or blue."}
    )
    ties = fields.Integer(metadata={"description": "In the big road only."})


class RoadSchema(Schema):
    marks = fields.String(required=True)
    cells = fields.List(fields.Nested(CellSchema), required=True)


class RoadsSchema(Schema):
    shoe = fields.Integer(required=True)
    rounds = fields.List(
        fields.Integer(), required=True, metadata={"description": "The round of each bead, in order."}
    )
    bead_plate = fields.Nested(RoadSchema, required=True)
    big_road = fields.Nested(RoadSchema, required=True)
    big_eye = fields.Nested(RoadSchema, required=True)
    small = fields.Nested(RoadSchema, required=True)
    cockroach = fields.Nested(RoadSchema, required=True)
    ask = fields.Dict(
        values=fields.Dict(values=fields.String(allow_none=True)),
        required=True,
        metadata={
            "description": "For a `banker` or `player` win, the mark that each derived road would gain."
        },
    )
    statistics = fields.Dict(values=fields.Integer(), required=True)


def show_roads(board: roads.Scoreboard) -> dict[str, Any]:
    return board._asdict() | asdict(board.roads)


@routes.add("GET /tables/<table>/roads", "auditor", RoadsSchema, players=True)
def read_roads(service: Service, caller: Caller, table_id: str) -> object:
    """Get the roads of the latest round's shoe."""
    return read_shoe_roads(service, caller, table_id, None)


@routes.add("GET /tables/<table>/shoes/<shoe>/roads", "auditor", RoadsSchema, players=True)
def read_shoe_roads(service: Service, caller: Caller, table_id: str, shoe: int | None) -> object:
    """Get the roads of any shoe."""
    read = partial(roads.read_roads, service, caller, table_id, shoe)
    return once_per_version(service, caller, table_id, RoadsSchema, lambda: show_roads(read()))
