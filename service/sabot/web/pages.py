"""The API's reference page. Nothing on it comes from another host."""

from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, send_from_directory

_HERE = Path(__file__).parent / "static"
_SWAGGER_UI = Path(flask_swagger_ui.__file__).parent / "dist"
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

blueprint = Blueprint("pages", __name__, static_folder=_HERE, static_url_path="/static")


@blueprint.get("/docs")
def docs() -> Response:
    response = send_from_directory(_HERE, "docs.html")
    response.headers["Content-Security-Policy"] = _POLICY
    return response


@blueprint.get("/static/swagger-ui/<any('swagger-ui-bundle.js', 'swagger-ui.css'):name>")
def swagger_ui(name: str) -> Response:
    return send_from_directory(_SWAGGER_UI, name)
