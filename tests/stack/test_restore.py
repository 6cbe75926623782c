"""Backups, restores and promotion, by the commands."""

import gzip
import json
import shutil

import pytest

from tests.support import peers
from tests.support.api import Operator, audit, insist
from tests.support.dumps import dump
from tests.support.paths import GOLDEN
from tests.support.processes import RedisServer, sabot
from tests.support.waiting import until

FROZEN, HANDS = (503, "operator_frozen"), ("player", "banker")


def on(up, api):
    return Operator(api.name, up.url, api.keys, api.verifier_key)


def run(*arguments, status=0, **options):
    result = sabot(*arguments, "--json", **options)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout) if result.stdout else result.stderr


def test_a_restored_copy_does_nothing_beside_the_original_and_takes_no_bet_on_a_shown_coup(
    own_stack, tmp_path
):
    original = own_stack()
    api, copy_data = original.operator(), tmp_path / "copy"
    with peers.wallet() as wallet, peers.receiver() as hook:
        peers.connect(api, wallet)
        api.post("/webhooks", {"url": hook.url, "events": ["round_resolved"]}).ok()
        api.table()
        api.deal(api.open())
        until(lambda: hook.received)
        bet = api.bet(api.open(), "ann", {"banker": 1000}, wallet_token="token").ok()
        run("backup", tmp_path / "backup", "--data", original.data)
        assert run("verify", tmp_path / "backup", "--key", api.verifier_key)["verdict"] == "pass"
        shared = {"SABOT_ARCHIVE": str(original.data / "archive")}
        assert run("restore", tmp_path / "backup", "--data", copy_data, env=shared)["findings"] == []
        shutil.copy(original.data / "secrets.json", copy_data)
        restored = own_stack(data=copy_data, **shared)
        copy, logs = on(restored, api), dump(restored.redis, "*:log:*")

        for reply in (
            copy.post("/tables/t/rounds/2/deal"),
            copy.get("/tables/t/export"),
            copy.get("/manifest"),
        ):
            assert reply.refusal == FROZEN
        late = api.bet(2, "bo", {"player": 500}, wallet_token="token").ok()
        shown = api.deal(2)
        api.settled(2)
        until(lambda: len(wallet.books.transactions) == 4 and len(hook.received) == 2)
        advice = [
            each["advice"] for each in run("doctor", "--data", copy_data, env=shared, status=1)["checks"]
        ]
        assert any("restored from a backup" in (each or "") for each in advice)
        assert dump(restored.redis, "*:log:*") == logs
        kept = original.data / "archive" / "checkpoints" / api.name / "000000001.json"
        until(
            lambda: (
                kept.exists() and json.loads(kept.read_text())["checkpoints"]["table/t"] == checkpoint(api)
            )
        )
        run("checkpoints", api.url, "--keep", tmp_path / "kept", env={"SABOT_API_KEY": api.keys["auditor"]})
        paid = dict(wallet.books.balances)

        (done,) = run("promote", api.name, "--data", copy_data, env=shared)["promoted"]
        assert (done["epoch"], [each["bet"] for each in done["transfers"]]) == (2, [bet["bet"]])
        assert "table/t" in [each["stream"] for each in done["losses"]]
        assert copy.bet(2, "cy", {shown["winner"]: 1000}, wallet_token="token").refusal == (
            409,
            "betting_closed",
        )
        assert copy.post(f"/bets/{bet['bet']}/cancel").refusal == (409, "betting_closed")
        assert copy.post("/tables/t/rounds/2/void", {"reason": "x"}).refusal == (409, "round_not_voidable")
        assert [copy.settled(2)[hand] for hand in HANDS] == [shown[hand] for hand in HANDS]
        assert copy.post("/tables/t/rounds").ok()["shoe"] == 3
        assert [each["bet"] for each in copy.get("/wallet/transfers?status=stuck").ok()["transfers"]] == [
            bet["bet"]
        ]
        copy.post(f"/wallet/transfers/{bet['bet']}/retry").ok()
        until(lambda: copy.get("/wallet/transfers").ok()["transfers"] == [])
        assert wallet.books.balances == paid

    report = audit(api.verifier_key, *copy.exports(), receipts=[bet["receipt"], late["receipt"]])
    assert {each.code for each in report.findings} == {"events_lost", "receipt_not_in_log"}
    assert (report.checked["receipts"], [each.code for each in report.unchecked].count("log_resumed")) == (
        1,
        3,
    )
    assert all(f"/{api.name}/2/" in each.origin for each in report.streams)
    witness = ("checkpoints", copy.url, "--keep", tmp_path / "kept")
    found = run(*witness, env={"SABOT_API_KEY": api.keys["auditor"]}, status=1)["findings"]
    assert {each["code"] for each in found} == {"events_lost"}
    run(*witness, env={"SABOT_API_KEY": api.keys["auditor"]})
    # An original that was left running learns of its successor with its next checkpoint.
    until(lambda: api.post("/tables/t/client-seeds", {"seed": "x"}).status == 503)


def checkpoint(api):
    return api.get("/tables/t/checkpoint").content.decode()


def test_a_copied_data_folder_is_frozen_and_cannot_reach_the_original(own_stack, tmp_path):
    original = own_stack()
    api = original.operator()
    api.table()
    api.open()
    shutil.copytree(original.data, tmp_path / "copy", ignore=shutil.ignore_patterns("*.sock"))
    assert "not the data folder of a running" in run("promote", "--data", tmp_path / "copy", status=2)
    copy = on(own_stack(data=tmp_path / "copy"), api)
    assert copy.post("/tables/t/rounds/1/deal").refusal == FROZEN
    assert "awaits promotion" in run("promote", "--data", original.data, status=2)
    assert "plays in epoch 2" in sabot("promote", "--data", tmp_path / "copy").stdout
    assert insist(lambda: copy.get("/tables")).status == 200
    assert copy.passes_audit()


@pytest.fixture
def empty(tmp_path):
    server = RedisServer()
    yield {
        "SABOT_REDIS_URL": server.url,
        "SABOT_SECRETS_FILE": tmp_path / "none",
        "SABOT_ARCHIVE_EVENTS": 256,
    }
    server.close()


def test_a_damaged_or_forged_backup_is_refused_before_anything_is_written(desk, deployed, empty, tmp_path):
    desk.table()
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    desk.play(20)
    env = {"SABOT_REDIS_URL": deployed.redis_url, "SABOT_SECRETS_FILE": deployed.secrets_file}
    backup, other_key = tmp_path / "backup", (GOLDEN / "v1" / "verifier.pub")
    events = run("backup", backup, env=env)["events"]
    assert "not an empty folder" in run("backup", backup, env=env, status=2)
    assert run("restore", backup, "--check", "--key", desk.service.signer.verifier_key)["events"] == events
    assert "none of the verifier keys" in run("restore", backup, "--key", other_key, env=empty, status=2)
    file = backup / desk.operator / "table-t.jsonl.gz"
    whole = gzip.decompress(file.read_bytes())
    for damaged in (
        gzip.compress(whole.replace(b'"banker":20', b'"banker":21', 1)),
        file.read_bytes()[:-500],
    ):
        file.write_bytes(damaged)
        assert "table-t.jsonl.gz: " in run("restore", backup, env=empty, status=2)

    file.unlink()
    file.with_suffix("").write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    restored = run("restore", backup, env=empty | {"SABOT_ARCHIVE": tmp_path / "shelf"})
    assert (restored["findings"], len(list(tmp_path.glob("shelf/log/**/*.gz"))) > 0) == ([], True)
    assert "not empty" in run("restore", backup, env=empty, status=2)
