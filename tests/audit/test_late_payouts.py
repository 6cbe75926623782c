"""A bet that settlement left unpaid, and the late payout that repairs it."""

import json

import pytest

from sabot.audit.checks import late_payouts
from sabot.audit.checks.observer import Observer
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from tests.support import late
from tests.support.api import audit
from tests.support.logs import KEY, sign
from tests.support.processes import sabot


@pytest.fixture
def log():
    return late.repaired()


def codes(report):
    return {each.code for each in report.findings} - {"wrong_balance"}


@pytest.mark.parametrize("name", late.CASES)
def test_a_late_payout_is_held_to_the_rules(log, name):
    edit, expected = late.CASES[name]
    edit(log)
    assert codes(audit(KEY, sign(log))) == expected


@pytest.mark.parametrize("name", late.UNMARKED)
def test_a_payout_after_settlement_repairs_nothing_unless_it_is_marked_late(log, name):
    late.UNMARKED[name](log)
    assert codes(audit(KEY, sign(log))) == {"payout_doubled", "payout_missing"}


def test_a_bet_that_is_never_paid_is_found_at_its_round_s_settlement(log):
    due = log.drop("bet_settled", late=True, round=1)["data"]["payout"]
    (finding,) = (each for each in audit(KEY, sign(log)).findings if each.code == "payout_missing")
    assert (finding.seq, finding.round) == (log.the("round_settled", round=1)["seq"], 1)
    assert (finding.expected, finding.at_stake) == (due, {"EUR": due})


def test_more_repairs_than_findings_pass_and_are_all_counted():
    report = audit(KEY, sign(late.many_repaired(1001)))
    assert (report.findings, report.checked["late_payouts"], len(report.late_payouts)) == ([], 1001, 1000)


@pytest.mark.parametrize(("limit", "value"), [("MAX_OWED_BETS", 1), ("MAX_KEPT_BETS", 2)])
def test_past_a_limit_an_unpaid_bet_is_a_finding_at_once(log, monkeypatch, limit, value):
    monkeypatch.setattr(late_payouts, limit, value)
    found = [(each.code, each.round) for each in audit(KEY, sign(log)).findings]
    assert found == [("payout_missing", 2), ("payout_doubled", 2)]


def test_an_observer_gets_each_round_once_with_its_late_payouts(log):
    seen = []

    class Rounds(Observer):
        def on_round(self, round_):
            seen.append((round_.number, round_.is_settled, round_.bets.unpaid))

    audit(KEY, sign(log), observers=[Rounds()])
    assert sorted(seen) == [(number, True, 0) for number in range(1, 6)]


def test_a_report_counts_a_late_payout_and_shows_it_as_significant(log):
    reporter = Reporter(Scope())
    figures = reporter.finish(audit(KEY, sign(log), observers=[reporter]))
    dealt = [each["data"] for each in log if each["type"] == "bet_settled" and each["data"]["round"] != 2]
    assert (figures.totals[0].paid, figures.held) == (sum(each["payout"] for each in dealt), [])
    shown = [each for each in figures.significant_events if each.event == "bet_settled"]
    assert [each.seq for each in shown] == [each["seq"] for each in log if each["data"].get("late")]
    assert "late true" in shown[0].detail


def test_verify_lists_each_repair(log, tmp_path):
    (path := tmp_path / "t.jsonl").write_bytes(sign(log))
    paid = log.the("bet_settled", late=True)
    after_ms = paid["at"] - log.the("round_settled", round=1)["at"]
    result = json.loads(sabot("verify", path, "--key", KEY, "--json").stdout)
    assert (result["verdict"], result["checked"]["late_payouts"]) == ("pass", 2)
    assert result["late_payouts"][0] == {
        "stream": "test/casino/1/table/t",
        "seq": paid["seq"],
        "after_ms": after_ms,
        **{name: paid["data"][name] for name in ("round", "bet", "currency", "payout")},
    }
    text = sabot("verify", path, "--key", KEY).stdout
    assert "Late payouts: 2" in text
    assert f"EUR, {after_ms} ms after its round was settled" in text


def test_a_slice_lists_the_late_payouts_of_earlier_rounds_without_replaying_them(log):
    report = audit(KEY, late.Signed(log).slice(shoe=3))
    assert report.findings == []
    assert [(each.round, each.after_ms) for each in report.late_payouts.values()] == [(1, None), (2, None)]
    unrepaired = late.Log(each for each in log if not each["data"].get("late"))
    with_them, without = (
        next(int(gap.message.split()[0]) for gap in each.unchecked if gap.code == "outside_slices")
        for each in (report, audit(KEY, late.Signed(unrepaired).slice(shoe=3)))
    )
    assert with_them == without + 2


def test_a_slice_replays_the_late_payouts_of_its_own_rounds(log):
    assert audit(KEY, late.Signed(log).slice(shoe=2)).findings == []
    log.change("bet_settled", {"late": True, "round": 2}, payout=1)
    assert codes(audit(KEY, late.Signed(log).slice(shoe=2))) == {"wrong_payout"}


def test_a_slice_that_ends_before_the_repair_fails(log):
    piece = late.Signed(log).slice(shoe=2, last_seq=log.the("round_settled", round=3)["seq"])
    assert codes(audit(KEY, piece)) == {"payout_missing"}


def test_a_coup_s_proof_needs_both_the_settlement_and_the_late_payout(log):
    signed = late.Signed(log)
    assert audit(KEY, signed.first_coup()).findings == []
    assert codes(audit(KEY, signed.first_coup(without="round_settled"))) == {"cut_short"}
    assert codes(audit(KEY, signed.first_coup(without="bet_settled"))) == set()


def test_a_repair_in_both_an_export_and_a_proof_is_listed_once(log):
    report = audit(KEY, sign(log), late.Signed(log).first_coup())
    assert (report.checked["late_payouts"], len(report.late_payouts)) == (2, 2)


def test_replay_says_that_a_bet_was_paid_late(log, tmp_path):
    (path := tmp_path / "coup.json").write_bytes(late.Signed(log).first_coup())
    told = sabot("replay", path, "--round", 1, "--key", KEY)
    assert (told.returncode, "Paid late" in told.stdout) == (0, True)
