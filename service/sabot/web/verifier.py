"""The browser verifier as one file, which works from disk and can reach no network."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from string import Template

from flask import Blueprint, Response

_HERE = Path(__file__).parent / "static" / "verifier"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.M)

blueprint = Blueprint("verifier", __name__)


def _modules(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Collect a module's source after those of its imports.

    The modules are joined into one scope, so their top-level names must be unique.
    """
    if path not in found:
        source = path.read_text("utf-8")
        for name in _IMPORT.findall(source):
            _modules((path.parent / name).resolve(), found)
        found[path] = f"\n// {path.name}\n" + re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))
    return found


def _allow(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def verifier_html() -> str:
    script = "".join(_modules(_HERE / "page.js", {}).values())
    style = "".join((_HERE / name).read_text("utf-8") for name in ("../common/base.css", "page.css"))
    policy = (
        f"default-src 'none'; script-src {_allow(script)}; style-src {_allow(style)};"
        " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    page = Template((_HERE / "page.html").read_text("utf-8"))
    return page.substitute(policy=policy, style=style, script=script)


@blueprint.get("/verifier")
def verifier() -> Response:
    # A policy in the page cannot forbid framing.
    headers = {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "no-referrer"}
    return Response(verifier_html(), mimetype="text/html", headers=headers)
