import json
import random

import pytest

from tests.forger.cunning import FRAUDS
from tests.forger.draft import Draft
from tests.forger.originals import SAMPLE
from tests.forger.trial import Forger, Forgery, in_both, judge, load_verifier
from tests.support.browser import chromium

LOGS = json.loads(SAMPLE.read_text())
FORGER = Forger(LOGS)
PASS = ("pass", "pass", "whole")


@pytest.fixture(scope="module")
def call():
    with chromium() as browser:
        yield load_verifier(browser)


def complaints(call, forgeries):
    return [complaint for _, complaint in judge(call, forgeries) if complaint]


def test_the_honest_logs_pass_with_their_checkpoints_and_receipts(call):
    honest = Draft("ledger", LOGS["ledger"], None)
    folders = [files | kept for files, kept in FORGER.signed.values()]
    files = honest.sign()[0]
    bets = [event["data"]["bet"] for _, event in honest.all("bet_placed")]
    folders.append(files | {f"{bet}.receipt": honest.receipt(bet) for bet in bets})
    assert in_both(call, folders) == [(PASS, PASS)] * (len(LOGS) + 1)


def test_a_pass_is_an_escape_unless_it_has_an_excuse_that_no_evidence_reaches(call):
    files, kept = FORGER.signed["remote"]
    forgeries = [Forgery("", "", files, *each) for each in ((), ("true_time", kept), ("true_time",))]
    assert [outcome for outcome, _ in judge(call, forgeries)] == ["escaped", "escaped", "unprovable"]


def test_no_known_fraud_escapes(call):
    assert complaints(call, [FORGER.forge(0, trick) for trick in FRAUDS]) == []


def test_no_random_forgery_escapes(call):
    assert complaints(call, [FORGER.forge(seed) for seed in range(160)]) == []


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        pytest.param(["AB", "AB", "BC"], "pass", id="an interrupted rotation is run again"),
        pytest.param(["AB", "CD"], "pass", id="the secrets were lost in between"),
        pytest.param(["AB", "BC", "resume", "AD"], "pass", id="a restore brings older secrets"),
        pytest.param(["AB", "BC", "AB"], "fail", id="an old rotation is repeated"),
        pytest.param(["AC", "BC"], "fail", id="a key is new twice"),
        pytest.param(["AA"], "fail", id="a key replaces itself"),
    ],
)
def test_the_order_of_signing_keys(call, steps, verdict):
    draft = Draft("remote", LOGS["remote"], random.Random(0))
    draft.drop(*draft.all("signing_key_rotated"))
    for step in steps:
        if step == "resume":
            draft.epoch += 1
            for stream in draft.streams:
                draft.add(stream, draft.end, "log_resumed", epoch=draft.epoch, cause="restore")
        else:
            draft.add(
                "house", draft.end, "signing_key_rotated", before=step[0], after=step[1], by="command-line"
            )
    draft.renumber()
    assert in_both(call, [draft.sign()[0]]) == [((verdict, verdict, "whole"),) * 2]
