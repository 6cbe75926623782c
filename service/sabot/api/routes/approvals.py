"""Thresholds, and what takes two admins."""

from typing import Any

import msgspec
from marshmallow import Schema, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.office import approvals, thresholds
from sabot.app.service import Caller, Service
from sabot.house.approvals import ApprovalGranted, ApprovalRefused, Decision
from sabot.log.lines import Record
from sabot.store.derived.approvals import read_waiting

routes = Routes("approvals", "Thresholds, and the changes that one admin requests and another grants.")


def _cap(**options: Any) -> f.Whole:
    about = {"description": "The most that one admin may adjust a bet by, in all. Null for no cap."}
    return f.Whole(0, ids.MAX_AMOUNT, allow_none=True, metadata=about, **options)


class ThresholdChangeSchema(f.GivesReason):
    currency = f.Currency(required=True)
    adjustment_cap = _cap()
    large_wager = f.amount(allow_none=True)
    large_win = f.amount(allow_none=True)
    large_transaction = f.amount(allow_none=True)


class ThresholdSchema(Schema):
    currency = fields.String(required=True)
    adjustment_cap = f.nullable(fields.Integer)
    large_wager = f.nullable(fields.Integer)
    large_win = f.nullable(fields.Integer)
    large_transaction = f.nullable(fields.Integer)


class ThresholdsSchema(Schema):
    thresholds = fields.List(fields.Nested(ThresholdSchema), required=True)


class AdjustmentRequestSchema(f.GivesReason):
    bet = f.Text(ids.BET_ID, "a bet's id", required=True)
    amount = f.amount(required=True)


class CorrectionRequestSchema(f.GivesReason):
    player_id = f.player_id(required=True)
    until = f.Moment(required=True, allow_none=True)


class CapRequestSchema(f.GivesReason):
    currency = f.Currency(required=True)
    adjustment_cap = _cap(required=True)


class ApprovalSchema(Schema):
    """A request or a decision: the fields of its event."""

    approval = fields.String(required=True)
    type = fields.String(required=True)
    at = fields.Integer(required=True)
    by = fields.String(required=True)
    reason = f.nullable(fields.String)
    bet = fields.String()
    player_id = fields.String()
    currency = fields.String()
    amount = fields.Integer()
    excluded_until = fields.Integer()
    until = fields.Integer(allow_none=True)
    adjustment_cap = fields.Integer(allow_none=True)


class ApprovalsSchema(Schema):
    approvals = fields.List(fields.Nested(ApprovalSchema), required=True)


def _shown(record: Record) -> dict[str, object]:
    return msgspec.structs.asdict(record.event) | {"type": record.event.type, "at": record.at}


@routes.add("GET /thresholds", "auditor", ThresholdsSchema)
def list_thresholds(service: Service, caller: Caller) -> object:
    """List the thresholds of each currency that has any."""
    return {"thresholds": thresholds.list_thresholds(service, caller)}


@routes.add("POST /thresholds", "admin", ThresholdsSchema, body=ThresholdChangeSchema)
def set_thresholds(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Change a currency's thresholds. What is not named stays, and null removes one.

    Raising or removing `adjustment_cap` is refused with `approval_needed`.
    """
    changes = {name: value for name, value in body.items() if name not in ("currency", "reason")}
    thresholds.set_thresholds(
        service, caller, body["currency"], changes, body["reason"], optional_idempotency(body)
    )
    return list_thresholds(service, caller)


@routes.add("POST /approvals/adjustment", "admin", ApprovalSchema, status=201, body=AdjustmentRequestSchema)
def request_adjustment(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Ask a second admin to approve an adjustment."""
    return _shown(
        approvals.request_adjustment(service, caller, idempotency=optional_idempotency(body), **body)
    )


@routes.add("POST /approvals/exclusion", "admin", ApprovalSchema, status=201, body=CorrectionRequestSchema)
def request_correction(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Ask a second admin to shorten the operator's mistaken exclusion of a player, or with null to lift it.

    A player's own break or exclusion stays.
    """
    return _shown(
        approvals.request_correction(service, caller, idempotency=optional_idempotency(body), **body)
    )


@routes.add("POST /approvals/adjustment-cap", "admin", ApprovalSchema, status=201, body=CapRequestSchema)
def request_cap(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Ask a second admin to raise or remove a currency's cap on adjustments."""
    return _shown(approvals.request_cap(service, caller, idempotency=optional_idempotency(body), **body))


@routes.add("GET /approvals", "auditor", ApprovalsSchema)
def list_approvals(service: Service, caller: Caller) -> object:
    """List the requests that wait for a second admin, oldest first. The journal has the others."""
    return {"approvals": list(map(_shown, read_waiting(service.store, caller.operator)))}


def _add_decision(verb: str, kind: type[Decision], summary: str) -> None:
    def decide(service: Service, caller: Caller, approval: str, body: dict[str, Any]) -> object:
        return _shown(approvals.decide(service, caller, kind(approval, caller.key_id, body.get("reason"))))

    decide.__doc__ = summary
    route = f"POST /approvals/<approval>/{verb}"
    routes.add(route, "admin", ApprovalSchema, name=f"{verb}_approval", body=f.MayGiveReason)(decide)


_add_decision("grant", ApprovalGranted, "Grant another admin's request, and so carry it out.")
_add_decision("refuse", ApprovalRefused, "Refuse a request, or withdraw your own.")
