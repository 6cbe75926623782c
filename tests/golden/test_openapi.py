"""The API is what its snapshot says, and still has all that a release had.

After a change that only adds, write the snapshot again: `python -m tests.golden.test_openapi`.
"""

import json
import tempfile
from pathlib import Path

from sabot.api.application import create_app
from sabot.app.keyring import new_keyring
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.files import write_json
from tests.support.paths import GOLDEN

SNAPSHOT = GOLDEN / "openapi.json"
_FOR_PEOPLE = ("description", "summary", "example", "examples", "info", "tags", "x-try", "x-stand-ins")


def served():
    with tempfile.TemporaryDirectory() as folder:
        write_json(secrets := Path(folder) / "secrets.json", new_keyring(None, []))
        app = create_app(Service(Settings("unix:///unused", "unix:///unused", secrets)))
    return app.test_client().get("/openapi.json").json


def facts(value, path=()):
    """Each with its place, whatever the order of lists."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from () if name in _FOR_PEOPLE else facts(inner, (*path, name))
    elif isinstance(value, list):
        for inner in value:
            yield from facts(inner, (*path, inner.get("name")) if isinstance(inner, dict) else path)
    else:
        yield *path, value


def test_the_document_is_its_snapshot():
    now, before = set(facts(served())), set(facts(json.loads(SNAPSHOT.read_text())))
    assert before - now == set(), "programs rely on these"
    assert now - before == set(), "write the snapshot again"


if __name__ == "__main__":
    lost = set(facts(json.loads(SNAPSHOT.read_text()))) - set(facts(document := served()))
    assert not lost, lost
    SNAPSHOT.write_text(json.dumps(document, indent=1, sort_keys=True) + "\n")
