"""Audits on the server, and their reports."""

from typing import Any

import msgspec
from flask import Response
from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.downloads import WithSection, file_reply
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.history import audits
from sabot.app.service import Caller, Service
from sabot.lab.formats import FORMATS, download
from sabot.store.unlogged.audits import AuditRequest, StoredAudit

routes = Routes("audits", "The server replays its own log. For an independent audit, use `sabot verify`.")


class NewAuditSchema(f.InPeriod):
    table = f.table_id()
    player_id = f.player_id()
    time_zone = f.time_zone()


class AuditSummarySchema(Schema):
    audit = fields.String(required=True)
    status = f.one_of("queued", "running", "done", "failed", required=True)
    table = f.nullable(fields.String)
    player_id = f.nullable(fields.String)
    start = fields.Integer(data_key="from", required=True, allow_none=True)
    end = fields.Integer(data_key="to", required=True, allow_none=True)
    time_zone = fields.String(required=True)
    requested_at = fields.Integer(required=True)
    events_checked = fields.Integer(required=True)
    events_total = f.nullable(fields.Integer)
    verdict = f.nullable(fields.String, "`pass` or `fail`, once done.")


class AuditSchema(AuditSummarySchema):
    result = f.nullable(fields.Dict, "As from `sabot verify --json`.")
    report = f.nullable(fields.String, "The result as a signed note.")


class AuditsSchema(Schema):
    audits = fields.List(fields.Nested(AuditSummarySchema), required=True)


class FormatQuery(WithSection):
    format = f.one_of(*FORMATS, load_default="json")


def show_audit(stored: StoredAudit) -> dict[str, object]:
    result = audits.result_of(stored)
    return msgspec.structs.asdict(stored) | {
        **msgspec.structs.asdict(stored.request),
        "result": result,
        "verdict": result and result["verdict"],
    }


@routes.add("POST /audits", "auditor", AuditSchema, status=202, body=NewAuditSchema)
def start_audit(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Start an audit of the operator's whole log, or of one table's log.

    The audit replays the log and compares the result with the data that the API serves. With `from` or `to`,
    it reads only the shoes of that period, and compares their rounds but not the stored balances. `player_id`
    filters only the report. `time_zone` gives the report's days, and is by default the operator's.
    """
    return show_audit(audits.request_audit(service, caller, AuditRequest(**body), optional_idempotency(body)))


@routes.add("GET /audits", "auditor", AuditsSchema)
def list_audits(service: Service, caller: Caller) -> object:
    """List the stored audits, oldest first."""
    return {"audits": list(map(show_audit, audits.list_audits(service, caller)))}


@routes.add("GET /audits/<audit>", "auditor", AuditSchema)
def read_audit(service: Service, caller: Caller, audit_id: str) -> object:
    """Read an audit's progress and result."""
    return show_audit(audits.read_audit(service, caller, audit_id))


@routes.add(
    "GET /audits/<audit>/report",
    "auditor",
    {"description": "JSON, CSV, HTML or a workbook, as asked."},
    query=FormatQuery,
    media_type="*/*",
)
def read_audit_report(service: Service, caller: Caller, audit_id: str, query: dict[str, Any]) -> Response:
    """Download the report of a finished audit, in the same form as `sabot report`.

    `format=csv` with a `section` gives that section as a table of its own. The JSON lists the `sections`.
    """
    figures = audits.read_figures(service, caller, audit_id)
    return file_reply(download(figures, query["format"], query.get("section")))
