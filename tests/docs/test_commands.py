"""Runs the commands of the README and the integration guide as they are written."""

import json
import os
import re
import shutil
import subprocess

import pytest

from sabot.app.program_digest import digest_of, program_listing
from sabot.stack.ports import claim_port
from tests.support.paths import ROOT
from tests.support.processes import Process, environment
from tests.support.waiting import until


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "ops").symlink_to(ROOT / "ops")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(script):
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], env=environment(), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_readme(folder):
    demo, *checks = map(run, blocks("README.md"))
    assert re.search(r"5\. Verifying a copy.*\nFAIL.*\n  wrong_card", demo)
    assert "\nREFUSED: this history" in demo
    assert re.match(r"PASS: the whole log.*\nCosigned by 1 of 1", run(demo.splitlines()[-1] + " --strict"))
    assert checks[0].startswith("PASS: the whole log")
    assert "Round 7 of" in checks[0]
    assert len(re.findall(r"^  player-\d+, bet", checks[0], re.M)) == 14


def test_the_integration_guide_and_then_the_auditor_s(folder, request):
    start, *steps = blocks("docs/integration.md")
    wallet, wallet_port = steps.pop(-2), claim_port("127.0.0.1", 0)
    (witness, *audits), witness_port = blocks("docs/auditing.md"), claim_port("127.0.0.1", 0)
    printed = {}
    for name, script in (("wallet", wallet), ("witness", witness), ("up", start)):
        server = Process(
            ["bash", "-c", script],
            folder / name,
            SABOT_PORT=claim_port("127.0.0.1", 0),
            WALLET_PORT=wallet_port,
            WITNESS_PORT=witness_port,
            **printed,
        )
        request.addfinalizer(server.kill)
        until(lambda server=server: "Ctrl-C stops it" in server.log.read_text(), 60)
        printed |= re.findall(r"(SABOT_WITNESSES)='(.*)'", server.log.read_text())
    output = run("\n".join([f"WALLET_PORT={wallet_port}", *steps]))
    assert '"balance":99000' in output and '"call":"win"' in output
    assert "urn:sabot:problem" not in output
    replies = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    (bet,) = (reply for reply in replies if "payout" in reply)
    assert {"balances": {"EUR": 10_000 - 1100 + bet["payout"]}} in replies
    assert "PASS" in output
    audited = run("\n".join([f"WITNESS_PORT={witness_port}", *audits, *blocks("docs/test-lab.md")]))
    expected = ("Cosigned by 1 of 1", "kept checkpoints 5", "ann, bet", "money_deposited", "Voids: 1")
    assert [text for text in expected if text not in audited] == []


def test_a_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    python = ROOT / ".venv" / "bin" / "python"
    subprocess.run([python, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    shutil.unpack_archive(*tmp_path.glob("*.whl"), tmp_path / "site", "zip")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    where = subprocess.check_output(
        [python, "-c", "import sabot_workers, sabot; print(sabot.__file__)"], **options
    )
    assert where.startswith(str(tmp_path))
    assert (tmp_path / "site/sabot/web/static/docs.html").exists()
    pipeline = re.search(r"^find .*", (ROOT / "docs/incidents.md").read_text(), re.M)[0]
    digest = subprocess.check_output([python, "-m", "sabot", "digest"], **options).strip()
    assert run(f"cd '{tmp_path}/site'; {pipeline}").split()[0] == digest == digest_of(program_listing())
    result = json.loads(subprocess.check_output([python, "-m", "sabot", "demo", "--json"], **options))
    assert (result["verdict"], result["forgery"]["verdict"], result["checked"]["accounts"]) == (
        "pass",
        "fail",
        14,
    )


def test_the_rules_page(folder):
    odds, roads = map(run, blocks("docs/rules.md"))
    assert "6 decks" in odds and "200 shoes" in odds and "Cockroach" in roads
