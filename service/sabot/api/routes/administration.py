"""What only an admin does to a table."""

from typing import Any

from marshmallow import fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.tables import TableSchema, show_table
from sabot.api.rule_schemas import LimitsSchema, RulesSchema
from sabot.app.service import Caller, Service
from sabot.app.tables import administration
from sabot.game.presets import build_rules
from sabot.table.administration import close, pause, resume
from sabot.table.events import MAX_SEATS, MAX_SECONDS, TableOpened
from sabot.table.limits import Limits

routes = Routes("administration", "Open a table, change its rules, and pause, resume or close it.")


class SettingsSchema(f.Input):
    rules = fields.Nested(RulesSchema, load_default=dict)
    limits = fields.Nested(LimitsSchema)
    acknowledge = f.names(metadata={"description": "Spots that may favour the player or return under 75%."})


class NewTableSchema(SettingsSchema):
    id = f.table_id(required=True)
    currency = f.Currency(required=True)
    betting_seconds = f.Whole(
        1, MAX_SECONDS, allow_none=True, metadata={"description": "Makes the table run itself."}
    )
    pause_seconds = f.Whole(0, MAX_SECONDS, allow_none=True, metadata={"description": "Between its rounds."})
    seats = f.Whole(
        1, MAX_SEATS, allow_none=True, metadata={"description": "Only seated players may then bet."}
    )

    sandbox_seed = f.Text(
        r"[\s\S]{1,128}", "1 to 128 characters from which every shoe follows; sandbox operators only"
    )


class RuleChangeSchema(SettingsSchema):
    reason = f.reason()


class StatusChangeSchema(f.Input):
    reason = f.reason()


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
    )
    return show_table(administration.open_table(service, caller, wanted, optional_idempotency(body)))


@routes.add("POST /tables/<table>/rules", "admin", TableSchema, body=RuleChangeSchema)
def change_rules(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Change the rules or limits from the next shoe on.

    `rules` is merged into the table's own, unless it names a preset. `limits` replaces the table's whole. The
    waiting shoe is retired with its client seeds, and another is committed.
    """
    change = administration.RuleChange(**body)
    return show_table(
        administration.change_rules(service, caller, table_id, change, optional_idempotency(body))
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


_add_status_route(pause, "Open no more rounds. One under way goes on.")
_add_status_route(resume, "Let rounds open again.")
_add_status_route(
    close, "Close a table for good. A round under way is dealt as it stands, and the shoes are revealed."
)
