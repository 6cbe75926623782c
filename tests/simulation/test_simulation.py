import os
from functools import cache, partial

import pytest

from sabot.app.bets import settlement
from sabot.cli.inputs import audit_files
from sabot.store.log.append import Append
from tests.simulation.run import simulate
from tests.support import faketime
from tests.support.browser import chromium
from tests.support.paths import GOLDEN
from tests.support.verifier import GOLDEN_KEY, load_modules, verify_folders

pytestmark = pytest.mark.beacon

# For a longer search, list several: SIMULATION_SEED="$(seq 2 50)".
SEEDS = [int(seed) for seed in os.environ.get("SIMULATION_SEED", "0 1").split()]

AT_LEAST = {
    "lost": 20,
    "overtaken": 10,
    "restarts": 4,
    "clock steps": 2 if faketime.LIBRARY else 0,
    "restart in a command": 1,
    "restart in a settlement": 1,
    "rebuild in a command": 2,
    "rebuild in a settlement": 2,
    "rebuild in a transfer": 1,
    "half rebuilt": 5,
    "archived events": 256,
    "table lines out of Redis": 256,
    "indexed bets out of Redis": 1,
    "placed in a batch": 20,
    "refused in a batch": 3,
    "repeated in a batch": 1,
    "solo bets": 1,
    "limit": 1,
    "shoe ended": 1,
    "approved": 1,
    "wallet faults": 3,
    "wallet wins": 1,
    "wallet rollbacks": 1,
    "beacon rounds": 1,
    "beacon bets": 1,
    "cosignatures": 5,
    "witness conflicts": 1,
    "nights": 15,
}

# A run takes seconds, so the tests that plant no bug share theirs.
first_run = cache(partial(simulate, inspected=True))


@pytest.fixture(autouse=True)
def small_payments(monkeypatch):
    # So that rounds are paid in several appends, between which a job can be lost or overtaken.
    monkeypatch.setattr(settlement, "BETS_PER_APPEND", 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_money_follows_the_model_whatever_is_lost_doubled_restarted_or_rebuilt(seed):
    counts = first_run(seed).counts
    assert not {what: counts[what] for what, least in AT_LEAST.items() if counts[what] < least}


def passing_strict(names, key):
    report = audit_files([str(name) for name in names], [key]).report
    unusual = [gap for gap in report.unchecked if not gap.routine]
    assert report.passes(strict=True), (names, report.coverage, report.findings, unusual)
    return report


def saved(zips, folder):
    folder.mkdir()
    for number, content in enumerate(zips):
        (folder / f"{number}.zip").write_bytes(content)
    return [folder / f"{number}.zip" for number in range(len(zips))]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_honest_operator_passes_strict_at_any_instant(seed, tmp_path):
    run, gaps = first_run(seed), set()
    assert run.exports.keys() == {"ledger", "remote", "beacon"}
    for operator, zips in run.exports.items():
        paths = saved(zips, tmp_path / operator)
        for path in paths:
            gaps |= {(operator, gap.code) for gap in passing_strict([path], run.key).unchecked}
        # Separate exports of one operator need only agree.
        passing_strict(paths[::3], run.key)
    assert {("remote", "transfer_pending"), *((each, "round_unfinished") for each in run.exports)} <= gaps


@pytest.mark.browser
def test_the_browser_agrees_that_simulated_and_golden_operators_pass_strict(tmp_path):
    run = first_run(SEEDS[0])
    zips = [each for zips in run.exports.values() for each in zips[:: -(len(zips) // 4 or 1)]]
    cases = [(path, {path.name: path.read_bytes()}, run.key) for path in saved(zips, tmp_path / "zips")]
    for manifest in {*GOLDEN.rglob("manifest.txt")} - {*GOLDEN.glob("witnessed-*/**/manifest.txt")}:
        # The samples of other operators and formats lie beside these, and are no part of the export.
        files = [manifest, *manifest.parent.glob("*.jsonl*")]
        (folder := tmp_path / manifest.parent.name).mkdir()
        for file in files:
            (folder / file.name).write_bytes(file.read_bytes())
        cases.append((folder, folder, GOLDEN_KEY.strip()))
    assert len(cases) >= len(zips) + 2
    with chromium() as browser:
        call = load_modules(browser)
        for path, given, key in cases:
            report, (result,) = passing_strict([path], key), verify_folders(call, [given], key)
            assert result["strict"] == "pass", (path, result)
            scope = [result[member] for member in ("coverage", "operator", "from", "to")]
            assert scope == [report.coverage, report.operator, report.first_at, report.last_at], path
            differing = {gap["code"] for gap in result["unchecked"]} ^ {gap.code for gap in report.unchecked}
            # The page warns of a chain only once a beacon has been logged.
            assert differing <= {"beacon_signature", "unknown_beacon_chain"}, path


def test_a_seed_repeats_its_run_except_at_the_beacon_table_whether_or_not_it_is_inspected():
    # A stall can change one run. Only a fault makes three pairs differ.
    inspected = (first_run, *[partial(simulate, inspected=True)] * 2)
    assert any(simulate(SEEDS[0]).seeded == run(SEEDS[0]).seeded for run in inspected)


def drop_both_guards_against_paying_twice(monkeypatch):
    def expect(self, key, field, *more, **options):
        if field != "settled" and not options:
            real(self, key, field, *more)

    real = Append.expect
    monkeypatch.setattr(Append, "expect", expect)


def forget_retry_keys(monkeypatch):
    monkeypatch.setattr(Append, "remember", lambda *_: None)


@pytest.mark.parametrize("plant", [drop_both_guards_against_paying_twice, forget_retry_keys])
def test_a_planted_bug_is_caught_and_its_seed_is_named(monkeypatch, plant):
    plant(monkeypatch)
    symptom = r"balance|answer|feed|revenue|payout_doubled|MISPLACED_EVENT|settled with [1-9]"
    with pytest.raises(AssertionError, match=rf"({symptom}).*SIMULATION_SEED=\d+"):
        for seed in range(10):
            simulate(seed)
