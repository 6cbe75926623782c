"""A table's log passes only if an honest server could have written it."""

import copy
import json
import random

import pytest

from sabot import canonical
from sabot.audit.checks.luck import SUSPICIOUS_CHANCE, Luck
from sabot.audit.checks.tables import TableAudit
from sabot.audit.report import Examiner, Report, StreamSummary
from sabot.auditor.scratch import DiskScratch
from sabot.game.presets import STANDARD
from sabot.log.lines import decode_line
from tests.support.api import audit, audited
from tests.support.logs import KEY, sign
from tests.support.table_rules import FORGERIES, cancelling, forged
from tests.support.verifier import GOLDEN_KEY, V1

PROOF = (V1 / "coup.json").read_bytes()


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_gets_exactly_its_findings(name):
    assert {each.code for each in audit(KEY, sign(forged(name))).findings} == FORGERIES[name][1]


def _replayed(events, goes_on):
    report = Report(streams=[StreamSummary("", 0, "", None)])
    first, *rest = (decode_line(canonical.encode(event)) for event in events)
    table = TableAudit(Examiner(report, "t", scratch := DiskScratch()), "t", first.event, [], midway=False)
    for record in rest:
        table.check(record)
    table.finish(goes_on)
    scratch.close()
    return report


def test_an_honest_table_has_only_routine_gaps_at_any_instant():
    log = forged("nothing")
    for size in range(2, len(log)):
        report = _replayed(log[:size], goes_on=False)
        assert report.findings == []
        assert all(gap.routine for gap in report.unchecked)
        assert all(debt.due_by > log[size]["at"] for debt in report.debts)


def test_a_round_that_a_slice_cuts_is_not_owed():
    log = forged("nothing")
    report = _replayed(log[: log.where("betting_closed")], goes_on=True)
    assert report.debts == []
    assert [gap.at_stake for gap in report.unchecked if "beyond this slice" in gap.message] == [{"EUR": 100}]


def test_cancelling_the_winners_is_priced_and_suspicious():
    events, due = cancelling(lambda _, spot, winner: spot == winner)
    found = audited(KEY, sign(events)).voids.cancellations()
    assert (found.count, found.would_have_paid, found.suspicious) == (24, {"EUR": due}, True)


def test_a_crowd_that_cancels_at_random_is_rarely_suspicious():
    chance, alarms = random.Random(1), 0
    for _ in range(300):
        luck = Luck()
        for coup, stake in enumerate([100] * 20 + [50_000]):
            luck.add(coup, STANDARD, {"tie": stake}, 8 * stake if chance.random() < 0.0952 else -stake)
        alarms += luck.is_suspicious
    assert alarms <= 300 * SUSPICIOUS_CHANCE


def test_a_proof_that_lacks_any_line_never_blames_the_house():
    whole = json.loads(PROOF)
    for index, dropped in enumerate(whole["events"]):
        (proof := copy.deepcopy(whole))["events"].pop(index)
        report = audit(GOLDEN_KEY.strip(), canonical.encode(proof))
        if (event := json.loads(dropped["line"]))["type"] == "bet_settled":
            assert report.findings == []
            assert {"EUR": event["data"]["payout"]} in [gap.at_stake for gap in report.unchecked]
        else:
            assert {each.code for each in report.findings} == {"cut_short"}, event
