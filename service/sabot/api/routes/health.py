"""Probes for a supervisor or a load balancer. They need no key."""

import flask_smorest
from marshmallow import Schema, fields

from sabot.api.endpoint import PROBLEM_RESPONSES, current_service
from sabot.app.recovery.deployment import check_store
from sabot.errors import Code, Refusal, Unusable
from sabot.store.unlogged.deployment import refuse_newer_store

blueprint = flask_smorest.Blueprint("health", __name__, description="Probes. They need no key.")


class HealthSchema(Schema):
    status = fields.String(required=True)


def healthz() -> object:
    """Check that this process is alive."""
    return {"status": "ok"}


def readyz() -> object:
    """Check that the store answers and still has safe settings."""
    service = current_service()
    try:
        check_store(service.store, service.settings)
        refuse_newer_store(service.store)
    except Unusable as error:
        raise Refusal(Code.STORE_UNAVAILABLE, str(error)) from None
    return {"status": "ok"}


for probe in (healthz, readyz):
    documented = blueprint.doc(operationId=probe.__name__, responses=PROBLEM_RESPONSES)(probe)
    blueprint.add_url_rule(
        f"/{probe.__name__}",
        view_func=blueprint.response(200, HealthSchema, content_type="application/json")(documented),
    )
