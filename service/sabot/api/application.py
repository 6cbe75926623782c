"""Assembles the Flask application."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import flask_smorest
from flask import Flask

from sabot import __version__
from sabot.api.durability import once_durable
from sabot.api.metrics import serve_metrics
from sabot.api.observing import Observer
from sabot.api.openapi.document import serve_document
from sabot.api.problems import MEDIA_TYPE, ProblemSchema, answer_with_problems
from sabot.api.routes import games, health
from sabot.app.diagnostics import log_as_json
from sabot.app.monitoring.program import Program
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.web import pages, verifier

# The modules of `routes`.
_ROUTES = (
    "tables administration rounds replays bets recall seats cashier odds roads logs periods proofs audits complaints"
    " access sessions house protection wallet notifications approvals office system"
)


class _Application(Flask):
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Skip Flask's check for coroutines, which runs on every request. No view or hook here is a coroutine."""
        return func


def create_app(service: Service | None = None) -> Flask:
    service = service or Service(Settings.from_environment())
    log_as_json("api", service.settings.log_level)
    app = _Application(__name__, static_folder=None)
    app.url_map.merge_slashes = False
    app.extensions["sabot"] = service
    observer = app.extensions["observer"] = Observer(app, timed=service.settings.metrics_token is not None)
    program = app.extensions["program"] = Program(service, "api")
    serve_metrics(app, service, observer, program)
    app.config.update(
        API_TITLE="Sabot",
        API_VERSION=__version__,
        OPENAPI_VERSION="3.1.0",
    )
    api = flask_smorest.Api()
    api.ERROR_SCHEMA, api.DEFAULT_ERROR_RESPONSE_NAME = ProblemSchema, None
    api.DEFAULT_RESPONSE_CONTENT_TYPE = MEDIA_TYPE  # Only error replies fall back on it.
    api.init_app(app)
    for routes in dict.fromkeys(import_module(f"sabot.api.routes.{name}").routes for name in _ROUTES.split()):
        api.register_blueprint(routes.blueprint)
    api.register_blueprint(games.blueprint)
    api.register_blueprint(health.blueprint)
    serve_document(app, api.spec)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(verifier.blueprint)
    answer_with_problems(app)
    # Flask runs these hooks in reverse order. This one must run first, because it may replace the reply.
    app.after_request(once_durable)
    return app
