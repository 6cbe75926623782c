"""What only an admin does to a table."""

from typing import Any

from marshmallow import ValidationError, fields, validates_schema

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.tables import TableSchema, show_table
from sabot.api.rule_schemas import LimitsPatchSchema, LimitsSchema, RulesSchema
from sabot.app.service import Caller, Service
from sabot.app.tables import administration
from sabot.game.presets import build_rules
from sabot.ids import MAX_INTEGER
from sabot.table.administration import close, pause, resume
from sabot.table.events import MAX_SEATS, MAX_SECONDS, TableOpened
from sabot.table.limits import Limits

routes = Routes(
    "administration", "Open a table, change its settings, end its shoe, and pause, resume or close it."
)

_CANNOT_BE_EMPTY: list[tuple[str, object]] = [
    ("pays", {}),
    ("drawing", {}),
    ("drawing", {"banker_if_player_drew": {}}),
]


class NameSchema(f.MayGiveReason):
    name = f.name(required=True)


class SettingsSchema(f.MayGiveReason):
    rules = fields.Nested(RulesSchema, load_default=dict)
    limits = fields.Nested(LimitsSchema)
    acknowledge = f.names(metadata={"description": "Spots that may favour the player or return under 75%."})


class NewTableSchema(SettingsSchema):
    id = f.table_id(required=True)
    currency = f.Currency(required=True)
    betting_seconds = f.Whole(
        1,
        MAX_SECONDS,
        allow_none=True,
        metadata={"description": "How long betting stays open. Makes this a timed table."},
    )
    pause_seconds = f.Whole(
        0, MAX_SECONDS, allow_none=True, metadata={"description": "The pause between a timed table's rounds."}
    )
    seats = f.Whole(
        1, MAX_SEATS, allow_none=True, metadata={"description": "Only seated players may then bet."}
    )
    name = f.name()
    solo = f.Flag(metadata={"description": "Makes this a solo game: each player gets a table of their own."})
    sandbox_seed = f.Text(
        r"[\s\S]{1,128}", "1 to 128 characters from which every shoe follows; sandbox operators only"
    )


class RuleChangeSchema(SettingsSchema):
    @validates_schema
    def _asks_for_something(self, loaded: dict[str, Any], **_: object) -> None:
        """These settings cannot be emptied. Beside a real change, an empty one leaves its setting alone."""
        rules = loaded["rules"]
        empty = [name for name in rules if (name, rules[name]) in _CANNOT_BE_EMPTY]
        if empty and len(empty) == len(rules) and "limits" not in loaded:
            cause = (
                "is empty, so nothing would change; name what to change, or send a `preset` to start again"
            )
            raise ValidationError({"rules": {empty[0]: [cause]}})


class StatusChangeSchema(f.MayGiveReason):
    pass


class LimitChangeSchema(f.GivesReason):
    limits = fields.Nested(LimitsPatchSchema, required=True)


class EndShoeSchema(f.GivesReason):
    shoe = f.Whole(
        1, MAX_INTEGER, metadata={"description": "If given, the call is refused unless this shoe is live."}
    )


@routes.add("POST /tables", "admin", TableSchema, status=201, body=NewTableSchema)
def open_table(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Open a table and commit to its first shoe."""
    wanted = TableOpened(
        table=body["id"],
        currency=body["currency"],
        rules=build_rules(body["rules"]),
        limits=body.get("limits", Limits()),
        acknowledged=tuple(body.get("acknowledge", ())),
        betting_seconds=body.get("betting_seconds"),
        pause_seconds=body.get("pause_seconds"),
        seats=body.get("seats"),
        sandbox_seed=body.get("sandbox_seed"),
        name=body.get("name"),
        solo=body.get("solo", False),
    )
    return show_table(
        administration.open_table(service, caller, wanted, optional_idempotency(body), body.get("reason"))
    )


@routes.add("POST /tables/<table>/rules", "admin", TableSchema, body=RuleChangeSchema)
def change_rules(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Change the rules or limits, starting with the next shoe.

    Settings that you send in `rules` replace those of the table, and the rest stay. If you send a `preset`, the
    rest come from the preset. `limits` replaces all of the table's limits. The waiting shoe is retired with its
    client seeds, and a new shoe is committed.
    """
    change = administration.RuleChange(**body)
    return show_table(
        administration.change_rules(service, caller, table_id, change, optional_idempotency(body))
    )


@routes.add("POST /tables/<table>/limits", "admin", TableSchema, body=LimitChangeSchema)
def change_limits(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Change some of the limits, starting with the next round.

    What is not named stays, and null removes a limit, a spot or a currency. The change starts from the table's
    latest limits, so any that were waiting for the next shoe hold from the next round too.
    """
    return show_table(
        administration.change_limits(
            service, caller, table_id, body["limits"], body["reason"], optional_idempotency(body)
        )
    )


@routes.add("POST /tables/<table>/end-shoe", "admin", TableSchema, body=EndShoeSchema)
def end_shoe(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """End the live shoe early. A round under way is played first.

    Every audit counts the shoe, and prices the coup that was withheld.
    """
    return show_table(
        administration.end_shoe(
            service, caller, table_id, body.get("shoe"), body["reason"], optional_idempotency(body)
        )
    )


@routes.add("POST /tables/<table>/name", "admin", TableSchema, body=NameSchema)
def rename_table(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Change the name that players see."""
    return show_table(
        administration.rename_table(
            service, caller, table_id, body["name"], optional_idempotency(body), body.get("reason")
        )
    )


def _add_status_route(command: administration.StatusCommand, summary: str) -> None:
    def change_status(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
        reason, idempotency = body.get("reason"), optional_idempotency(body)
        return show_table(
            administration.change_status(service, caller, table_id, command, reason, idempotency)
        )

    change_status.__doc__, verb = summary, command.__name__
    routes.add(
        f"POST /tables/<table>/{verb}", "admin", TableSchema, name=f"{verb}_table", body=StatusChangeSchema
    )(change_status)


_add_status_route(pause, "Pause a table. No new round opens, and a round in progress continues.")
_add_status_route(resume, "Resume a paused table, so that rounds can open again.")
_add_status_route(
    close, "Close a table permanently. A round in progress is dealt, and the shoes are revealed."
)
