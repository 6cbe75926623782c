"""Anchors, periods, a nightly audit's evidence and a witness's store still open, whole."""

import json
import shutil

import pytest

from tests.golden.make_witnessed import WITNESS_KEY
from tests.support.paths import GOLDEN
from tests.support.processes import sabot

SAMPLE = GOLDEN / "witnessed-1"
WITNESS = (SAMPLE / "witness.pub").read_text().strip()


def passed(*arguments):
    result = sabot(*arguments, "--json")
    assert result.returncode == 0, result
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", ["export", "nights", "case.json"])
def test_each_file_is_witnessed(name):
    strict = ["--strict"] * (name != "case.json")
    verdict = passed("verify", SAMPLE / name, "--key", SAMPLE / "keys.txt", "--witness", WITNESS, *strict)
    assert verdict["witnessed_until"]


def test_a_nightly_audit_makes_its_state_again_and_follows_the_rotation(tmp_path):
    shutil.copytree(SAMPLE / "nights", tmp_path / "nights")
    asked = ("--witness", f"http://127.0.0.1 {WITNESS}")
    verdict = passed("nightly", "--keep", tmp_path, "--key", SAMPLE / "first.pub", *asked)
    year = json.loads((tmp_path / "reports" / f"{verdict['reports'][-1]}.json").read_text())
    assert (year["totals"][0]["bets"], (tmp_path / "keys.txt").read_text()) == (
        2,
        (SAMPLE / "keys.txt").read_text(),
    )


def test_a_witness_remembers_what_it_cosigned(tmp_path):
    shutil.copy(SAMPLE / "witness.sqlite3", tmp_path)
    (tmp_path / "key.json").write_text(json.dumps(WITNESS_KEY))
    status = passed("witness", "status", "--data", tmp_path)
    last = max((SAMPLE / "nights").glob("*/witness-1.checkpoint")).read_text()
    assert (status["key"], [each["checkpoint"] for each in status["logs"]]) == (WITNESS, [last])
