"""The table, a bet's page, the back office and the API's reference. Nothing on them comes from another host."""

import mimetypes
import re
from functools import cache
from hashlib import sha256
from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, abort, current_app, send_from_directory

_HERE = Path(__file__).parent / "static"
_SWAGGER_UI = Path(flask_swagger_ui.__file__).parent / "dist"
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; frame-ancestors "
)
# A page's HTML can be opened as a static file too, so this policy forbids everything.
_FILE_POLICY = "default-src 'none'; frame-ancestors 'none'"

blueprint = Blueprint("pages", __name__)


@cache
def _edition() -> tuple[str, dict[str, bytes]]:
    """A hash of all the static files, and the files. They are kept, so that an install under way cannot mix them."""
    paths = sorted(path for path in _HERE.rglob("*") if path.is_file())
    files = {path.relative_to(_HERE).as_posix(): path.read_bytes() for path in paths}
    listed = "".join(f"{sha256(content).hexdigest()} {name}\n" for name, content in files.items())
    return sha256(listed.encode()).hexdigest()[:16], files


def _guarded(response: Response, policy: str) -> Response:
    response.headers["Content-Security-Policy"] = policy
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _page(name: str, policy: str) -> Response:
    """A page names its files under their edition. They name each other by relative paths, and so stay within it."""
    edition, files = _edition()
    html = re.sub(rb'="static/(?!swagger-ui/)', f'="static/editions/{edition}/'.encode(), files[name])
    # Not no-store, which would keep the page out of the browser's Back and Forward cache.
    return _guarded(Response(html, mimetype="text/html", headers={"Cache-Control": "no-cache"}), policy)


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
    return _guarded(send_from_directory(_HERE, name), _FILE_POLICY)


@blueprint.get("/static/editions/<asked>/<path:name>")
def static_of_edition(asked: str, name: str) -> Response:
    """During an upgrade, a page may ask for another edition. It gets this one's file, which nobody may keep."""
    edition, files = _edition()
    if name not in files:
        abort(404)
    response = Response(files[name], mimetype=mimetypes.guess_type(name)[0])
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if asked == edition else "no-store"
    return _guarded(response, _FILE_POLICY)


@blueprint.get("/static/swagger-ui/<any('swagger-ui-bundle.js', 'swagger-ui.css'):name>")
def swagger_ui(name: str) -> Response:
    return send_from_directory(_SWAGGER_UI, name)
