"""Completes and serves the OpenAPI document."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from apispec import APISpec
from flask import Flask, Response

from sabot.api.openapi.events import declare_events, declare_webhooks
from sabot.api.openapi.headers import declare_headers
from sabot.api.openapi.tour import add_tour


def serve_document(app: Flask, spec: APISpec) -> None:
    @cache
    def text() -> str:
        # The round trip makes a copy in which no two places share an object.
        return json.dumps(_complete(json.loads(json.dumps(spec.to_dict()))), indent=2)

    app.add_url_rule("/openapi.json", "openapi", lambda: Response(text(), mimetype="application/json"))


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    document["info"]["description"] = (files(__package__) / "introduction.md").read_text("utf-8")
    operations = {
        operation["operationId"]: operation
        for item in document["paths"].values()
        for method, operation in item.items()
        if method != "parameters"
    }
    declare_headers(document, operations)
    declare_events(document, operations)
    declare_webhooks(document)
    add_tour(document)
    return document
