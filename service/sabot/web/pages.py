"""The table, a bet's page, the back office and the API's reference. Nothing on them comes from another host."""

from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, current_app, send_from_directory

_HERE = Path(__file__).parent / "static"
_SWAGGER_UI = Path(flask_swagger_ui.__file__).parent / "dist"
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; frame-ancestors "
)

blueprint = Blueprint("pages", __name__)


def _page(name: str, policy: str) -> Response:
    response = send_from_directory(_HERE, name)
    response.headers["Content-Security-Policy"] = policy
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _embeddable(name: str) -> Response:
    embedders = current_app.extensions["sabot"].settings.allowed_origins
    return _page(name, _POLICY + " ".join(["'self'", *embedders]))


@blueprint.get("/table")
def table() -> Response:
    return _embeddable("table/index.html")


@blueprint.get("/bet")
def bet() -> Response:
    return _embeddable("bet/index.html")


@blueprint.get("/console")
def console() -> Response:
    return _page("console/index.html", _POLICY + "'none'")


@blueprint.get("/docs")
def docs() -> Response:
    return _page("docs.html", _DOCS_POLICY)


@blueprint.get("/static/<path:name>")
def static(name: str) -> Response:
    """Serve a static file. A page's HTML can be opened by this route too, so the policy forbids everything."""
    return _page(name, "default-src 'none'; frame-ancestors 'none'")


@blueprint.get("/static/swagger-ui/<any('swagger-ui-bundle.js', 'swagger-ui.css'):name>")
def swagger_ui(name: str) -> Response:
    return send_from_directory(_SWAGGER_UI, name)
