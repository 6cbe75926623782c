"""Assembles the Flask application."""

import logging
from importlib.metadata import version

import flask_smorest
from flask import Flask, Response

from sabot.api.problems import MEDIA_TYPE, ProblemSchema, answer_with_problems
from sabot.api.routes import (
    administration,
    audits,
    bets,
    cashier,
    complaints,
    health,
    logs,
    odds,
    proofs,
    roads,
    rounds,
    seats,
    tables,
)
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.web import pages

_DESCRIPTION = (
    "Punto Banco for real money. Amounts are integers in the currency's minor unit, and times are"
    " milliseconds since 1970. Errors are RFC 9457 problems with a stable `code`."
)


def create_app(service: Service | None = None) -> Flask:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False
    app.extensions["sabot"] = service or Service(Settings.from_environment())
    app.config.update(
        API_TITLE="Sabot",
        API_VERSION=version("sabot-baccarat"),
        API_SPEC_OPTIONS={"info": {"description": _DESCRIPTION}},
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
    )
    api = flask_smorest.Api()
    api.ERROR_SCHEMA, api.DEFAULT_ERROR_RESPONSE_NAME = ProblemSchema, None
    api.DEFAULT_RESPONSE_CONTENT_TYPE = MEDIA_TYPE  # Only error replies fall back on it.
    api.init_app(app)
    api.spec.components.security_scheme("apiKey", {"type": "http", "scheme": "bearer"})
    for module in (
        tables,
        administration,
        rounds,
        bets,
        seats,
        cashier,
        odds,
        roads,
        logs,
        proofs,
        audits,
        complaints,
    ):
        api.register_blueprint(module.routes.blueprint)
    api.register_blueprint(health.blueprint)
    app.register_blueprint(pages.blueprint)
    answer_with_problems(app)
    app.after_request(_harden)
    return app


def _harden(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
