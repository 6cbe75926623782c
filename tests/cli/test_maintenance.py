import json

from tests.support.api import audit
from tests.support.processes import sabot


def test_after_a_rotation_old_and_new_evidence_verify_together(own_stack, tmp_path):
    up = own_stack()
    api = up.operator()
    api.table()
    api.deposit("ann", 100)
    (tmp_path / "receipt").write_text(api.bet(api.open(), "ann", {"tie": 1}).ok()["receipt"])
    (tmp_path / "old.jsonl").write_bytes(api.export())
    new_key = json.loads(sabot("rotate", "signing-key", "--data", up.data, "--json").stdout)["verifier_key"]
    assert len(json.loads((up.data / "secrets.json").read_text())["signing_keys"]) == 1
    up.process.kill()
    up.start()

    (tmp_path / "new.jsonl").write_bytes(api.export())
    assert (audit(new_key, api.export()).passes(), audit(api.verifier_key, api.export()).passes()) == (
        True,
        False,
    )
    arguments = [tmp_path / "old.jsonl", tmp_path / "new.jsonl", "--receipt", tmp_path / "receipt"]
    assert sabot("verify", *arguments, "--key", up.data / "verifier.pub").returncode == 0
    (logged,) = api.events("signing_key_rotated", "house")
    assert (logged["data"]["before"], logged["data"]["after"]) == (api.verifier_key, new_key)
    keeping = ("checkpoints", api.url, "--keep", tmp_path / "kept", "--key", api.verifier_key, "--json")
    (finding,) = json.loads(sabot(*keeping, env={"SABOT_API_KEY": api.keys["auditor"]}).stdout)["findings"]
    assert new_key in finding["message"]


def test_a_running_stack_can_be_rebuilt(api, stack):
    api.deposit("ann", 100)
    stack.redis.delete(f"sabot:{{{api.name}}}:accounts:ann")
    assert json.loads(sabot("rebuild", api.name, "--data", stack.data, "--json").stdout) == {
        "events": {api.name: 5},
        "notices": {api.name: []},
    }
    assert api.balance("ann") == 100
