"""What the back office reads: the floor, the journal and revenue."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validates_schema

from sabot.api import fields as f
from sabot.api.downloads import WithSection, file_reply
from sabot.api.endpoint import Routes, json_reply
from sabot.app.office import floor, journal, revenue, revenue_files
from sabot.app.service import Caller, Service
from sabot.lab.formats import download_document
from sabot.office.journal import CURSOR, EVERYTHING
from sabot.office.revenue import Figure, Holding

routes = Routes("office", "The floor as it is now, the journal of changes, and revenue.")


class StakesSchema(Schema):
    bets = fields.Integer(required=True)
    staked = fields.Integer(required=True)
    exposure = fields.Integer(required=True, metadata={"description": "The house's loss on its worst coup."})


class FloorTableSchema(Schema):
    id = fields.String(required=True)
    name = fields.String(required=True)
    status = f.one_of("active", "paused", "closed", required=True)
    solo = fields.Boolean(
        required=True, metadata={"description": "A solo game counts all of its own tables."}
    )
    currency = fields.String(required=True)
    round = f.nullable(fields.Integer)
    phase = f.one_of("open", "closed", "over", required=True)
    closes_at = f.nullable(fields.Integer)
    seated = f.nullable(fields.Integer)
    players = fields.List(
        fields.String(), required=True, metadata={"description": "The first 20 who have a stake."}
    )
    player_count = fields.Integer(required=True)
    stakes = fields.Dict(values=fields.Nested(StakesSchema), required=True)
    standing_since = f.nullable(fields.Integer, "When the oldest unpaid bet was placed.")


class AlertSchema(Schema):
    kind = fields.String(required=True)
    table = f.nullable(fields.String)
    round = f.nullable(fields.Integer)
    since = f.nullable(fields.Integer)
    count = f.nullable(fields.Integer)
    currency = f.nullable(fields.String)


class FloorSchema(Schema):
    at = fields.Integer(required=True)
    suspended = fields.Boolean(required=True)
    tables = fields.List(fields.Nested(FloorTableSchema), required=True)
    alerts = fields.List(fields.Nested(AlertSchema), required=True)


class JournalQuery(f.Paged, f.InPeriod):
    subject = f.Text(
        r"house|(table|player|key|currency) [!-~]{1,128}",
        "`house`, or such as `table main`, `player ann`, `key ID` or `currency EUR`",
    )
    after = f.Text(CURSOR, "the `next` of the page before")


class JournalEntrySchema(Schema):
    at = fields.Integer(required=True)
    stream = fields.String(required=True)
    seq = fields.Integer(required=True)
    type = fields.String(required=True)
    subject = fields.String(required=True)
    by = f.nullable(fields.String, "A `key_id`, `command-line` or `player`.")
    by_name = f.nullable(fields.String, "The key's present name.")
    reason = f.nullable(fields.String)
    approval = f.nullable(fields.String, "Ties a request, its decision and its effect together.")
    before = f.nullable(fields.Dict, "Null for something new.")
    after = fields.Dict(required=True)


class JournalSchema(Schema):
    entries = fields.List(fields.Nested(JournalEntrySchema), required=True)
    next = f.nullable(fields.String)


class RevenueQuery(f.PagedByNumber, WithSection):
    format = f.one_of("json", "csv", "xlsx", load_default="json")
    section = f.one_of(*revenue_files.SECTIONS)
    first = f.Day(data_key="from", required=True)
    end = f.Day(data_key="to", required=True)
    by = f.Text(
        r"(day|table|player_id)(,(day|table|player_id)){0,2}", "some of day, table and player_id, with commas"
    )
    table = f.table_id()
    player_id = f.player_id()
    currency = f.Currency()

    @validates_schema
    def _is_in_order(self, loaded: dict[str, Any], **_: object) -> None:
        if not 0 < (loaded["end"] - loaded["first"]).days <= revenue.MAX_DAYS:
            raise ValidationError(
                f"is the day after the last, so it must be 1 to {revenue.MAX_DAYS} days after `from`", "to"
            )


def _amounts(name: str, *figures: str, **more: fields.Field[Any]) -> Any:
    amounts = {each.lower(): fields.Integer(required=True) for each in figures}
    schema = Schema.from_dict({**more, "currency": fields.String(required=True), **amounts}, name=name)
    return fields.List(fields.Nested(schema), required=True)


_FIGURES = (*Figure.__members__, "open", "open_stakes", "house_result")


class RevenueSchema(Schema):
    operator = fields.String(required=True)
    scope = fields.String(required=True)
    first = fields.String(data_key="from", required=True)
    end = fields.String(data_key="to", required=True)
    signer = fields.String(
        required=True, metadata={"description": "The key that signs the log, not this reply."}
    )
    time_zone = fields.String(required=True)
    made_at = fields.Integer(required=True)
    rows = _amounts(
        "RevenueRow",
        *_FIGURES,
        day=fields.String(),
        table=fields.String(allow_none=True),
        player_id=fields.String(),
    )
    totals = _amounts("RevenueTotals", *_FIGURES)
    held = _amounts("Held", *Holding.__members__, "total")
    next = f.nullable(fields.Integer)


def _show_table(shown: floor.FloorTable) -> dict[str, object]:
    table = shown.table
    return {
        "id": table.id,
        "name": table.name or table.id,
        "status": table.status,
        "solo": table.is_solo_game,
        "currency": table.currency,
        "round": table.round.number or None,
        "phase": table.round.phase,
        "closes_at": table.round.closes_at,
        "seated": table.seating and len(table.seating.players),
        "players": sorted(shown.players)[:20],
        "player_count": len(shown.players),
        "stakes": shown.stakes,
        "standing_since": shown.standing_since,
    }


@routes.add("GET /floor", "auditor", FloorSchema)
def read_floor(service: Service, caller: Caller) -> object:
    """Read every open table with its players, stakes and exposure, and the alerts that need a person."""
    at, tables, alerts = floor.read_floor(service, caller)
    return {
        "at": at,
        "suspended": caller.standing.is_suspended,
        "tables": list(map(_show_table, tables)),
        "alerts": alerts,
    }


@routes.add("GET /journal", "auditor", JournalSchema, query=JournalQuery)
def list_changes(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List every change with who made it, why, and the values before and after. The newest come first."""
    entries, following = journal.list_changes(
        service,
        caller,
        query.get("subject", EVERYTHING),
        f.period_of(query),
        query.get("after"),
        query["limit"],
    )
    return {"entries": entries, "next": following}


@routes.add("GET /revenue", "auditor", RevenueSchema, query=RevenueQuery)
def read_revenue(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """Read the revenue of some days in the operator's time zone, and what was held for players at their end.

    `to` is the day after the last. There is a row for each currency and each value of `by`. `totals` covers every
    page. `held` is for the whole operator, whichever table or player you name.

    `format=xlsx` gives a workbook, and `format=csv` one `section`, by default `rows`. Both have every row.
    """
    only: dict[str, str] = {name: query[name] for name in ("table", "player_id", "currency") if name in query}
    days, by, form = (query["first"], query["end"]), query.get("by", "").split(","), query["format"]
    found = revenue.read_revenue(service, caller, *days, by, only)
    heading = revenue_files.heading_of(service, caller, found, days, only)
    if form != "json":
        document = revenue_files.lay_out(service, caller, found, heading, by, only)
        return file_reply(
            download_document(document, form, query.get("section", "rows") if form == "csv" else None)
        )
    about = {"operator": caller.operator, "scope": heading.scope, "signer": heading.signer}
    about |= {"from": days[0].isoformat(), "to": days[1].isoformat()}
    end = query["after"] + query["limit"]
    page = {"rows": found.rows[query["after"] : end], "next": end if end < len(found.rows) else None}
    return json_reply(found._asdict() | page | about)
