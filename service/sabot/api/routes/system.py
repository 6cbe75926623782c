"""The record of incidents, and the digest of the running program."""

from typing import Any

from flask import current_app
from marshmallow import Schema, fields

from sabot import __version__
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.app.monitoring import incidents
from sabot.app.monitoring.program import Program, last_daily_check, matches
from sabot.app.service import Caller, Service
from sabot.store.unlogged.incidents import CURSOR, KINDS, Incident

REUSE_SECONDS = 10

routes = Routes("system", __doc__)


class IncidentsQuery(f.Paged, f.InPeriod):
    kind = f.one_of(*KINDS)
    after = f.Text(CURSOR, "the `next` of the page before")


class IncidentSchema(Schema):
    id = fields.String(required=True)
    kind = fields.String(required=True)
    at = fields.Integer(required=True)
    until = f.nullable(fields.Integer, "The end of an outage, or the last of the failed sign-ins.")
    reason = f.nullable(fields.String)
    count = f.nullable(fields.Integer, "How many sign-ins failed.")
    address = f.nullable(fields.String, "Where they came from. Null stands for all other addresses.")
    key_id = f.nullable(fields.String, "The revoked or expired key that was tried.")
    step_ms = f.nullable(fields.Integer, "How far the clock jumped. Backwards is negative.")
    process = f.nullable(fields.String, "Whose files were checked: `api` or `worker`.")
    digest = f.nullable(fields.String)
    expected = f.nullable(fields.String)


class IncidentsSchema(Schema):
    incidents = fields.List(fields.Nested(IncidentSchema), required=True)
    next = f.nullable(fields.String)
    incomplete = fields.Boolean(
        required=True, metadata={"description": "True if the deployment's incidents could not be read."}
    )


class ProgramCheckSchema(Schema):
    at = fields.Integer(required=True)
    digest = f.nullable(fields.String, "Null if a file cannot be read.")
    expected = f.nullable(fields.String, "`SABOT_PROGRAM_DIGEST`, or else the digest at the process's start.")
    matches = fields.Boolean(required=True)


class ProgramSchema(ProgramCheckSchema):
    version = fields.String(required=True)
    started_with = f.nullable(fields.String, "The digest when this API process started.")
    started_at = fields.Integer(required=True)
    last_check = fields.Nested(
        ProgramCheckSchema,
        required=True,
        allow_none=True,
        metadata={"description": "The workers' daily check. Null if none has run, or it cannot be read."},
    )


@routes.add("GET /incidents", "auditor", IncidentsSchema, query=IncidentsQuery)
def list_incidents(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List the operator's failed sign-ins and the deployment's incidents, newest first.

    The record is neither signed nor backed up.
    """
    return incidents.list_incidents(
        service, caller, query.get("kind"), f.period_of(query), query.get("after", ""), query["limit"]
    )._asdict()


@routes.add("GET /program", "auditor", ProgramSchema)
def check_program(service: Service, caller: Caller) -> object:
    """Work out the digest of the program that answers, and compare it with the expected one.

    A process reads its files at most once in ten seconds; `at` says when it did.
    """
    program: Program = current_app.extensions["program"]
    daily = last_daily_check(service.store)
    return _shown(program.check_on_demand(REUSE_SECONDS)) | {
        "version": __version__,
        "started_with": program.started_with,
        "started_at": program.started_at,
        "last_check": _shown(daily) if daily else None,
    }


def _shown(check: Incident) -> dict[str, object]:
    return {"at": check.at, "digest": check.digest, "expected": check.expected, "matches": matches(check)}
