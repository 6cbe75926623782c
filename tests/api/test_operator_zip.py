import io
import json
from zipfile import ZipFile

from sabot.app.history.operator_zip import export_operator
from sabot.audit.verdict import verdict
from sabot.cli.inputs import audit_files
from tests.store.test_archive import opened
from tests.support.processes import sabot


def test_the_zip_holds_the_files_that_the_command_writes(api, tmp_path):
    api.table()
    api.deposit("ann", 100).ok()
    assert api.bet(api.open(), "ann", {"tie": 500}).status >= 400
    zipped = ZipFile(io.BytesIO(api.get("/export", role="auditor").content))
    sabot("export", api.url, "--out", tmp_path / "out", env={"SABOT_API_KEY": api.keys["auditor"]})
    written = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert sorted(zipped.namelist()) == sorted(written)
    assert json.loads(zipped.read("refusals.json")) == json.loads(written["refusals.json"]) != []
    assert all(zipped.read(name) == content for name, content in written.items() if name.endswith(".jsonl"))


def test_the_zip_is_of_one_instant_although_play_and_archiving_go_on(archived, tmp_path):
    desk = opened(archived)
    desk.play(30)
    chunks = desk.do(export_operator)
    first, size = next(chunks), len(desk.events())
    desk.play(2)
    assert desk.archive()
    ZipFile(io.BytesIO(first + b"".join(chunks))).extractall(tmp_path / "out")
    result = verdict(audit_files([str(tmp_path / "out")], [str(desk.service.signer.verifier_key)]))
    assert (result["verdict"], result["coverage"]) == ("pass", "whole")
    assert size in [each.size for each in result["streams"]]
