"""Streams are held to their anchors, and anchors to their witnesses."""

import copy

import pytest

from sabot.audit.checks.anchors import Quorum
from sabot.log.cosignatures import Cosigner, Witnesses
from sabot.log.notes import BadKey
from tests.support.anchoring import POST_QUANTUM, SECOND, WITNESS, anchored, checkpoint_of, cosigned
from tests.support.api import audit
from tests.support.beacons import played
from tests.support.books import Books, signed
from tests.support.forging import Log
from tests.support.logs import KEY, SIGNER, sign

pytestmark = pytest.mark.usefixtures("in_both_verifiers")

ONE = Witnesses.of([WITNESS.key])
MINUTE = 60_000


def honest():
    """Ann plays, and deposits again after two and after four minutes."""
    books = Books()
    for minutes in (2, 4):
        books.transfer(books.end + minutes * MINUTE, "money_deposited", 5)
    return books


END = honest().end


def judged(streams, witnesses=ONE, **more):
    return audit(KEY, *signed(streams, with_manifest=True), witnesses=witnesses, **more)


def gaps(report, code="not_witnessed"):
    return [gap.routine for gap in report.unchecked if gap.code == code]


def found(report):
    return {(each.code, each.attributable) for each in report.findings}


@pytest.mark.parametrize("witness", [WITNESS, POST_QUANTUM])
def test_an_honest_log_is_witnessed_to_its_end(witness):
    report = judged(anchored(honest().streams(), cosigning=lambda _: [witness]), Witnesses.of([witness.key]))
    assert (report.passes(strict=True), report.coverage, gaps(report)) == (True, "whole", [])
    assert END + 4 * MINUTE < report.witnessed_until <= report.last_at


def test_without_a_witness_key_nothing_is_said_to_be_witnessed():
    report = judged(anchored(honest().streams()), Witnesses())
    assert (report.passes(strict=True), report.witnessed_until) == (True, None)


@pytest.mark.parametrize(
    "streams", [honest().streams(), anchored(honest().streams(), cosigning=lambda _: [SECOND])]
)
def test_a_log_that_the_given_witness_never_cosigned_is_not_routine(streams):
    report = judged(streams)
    assert (report.findings, report.witnessed_until, gaps(report)) == ([], None, [False])


def test_all_witnesses_are_needed_unless_a_quorum_is_given():
    streams = anchored(honest().streams(), cosigning=lambda _: [WITNESS, SECOND])
    keys = [WITNESS.key, SECOND.key, POST_QUANTUM.key]
    assert judged(streams, Witnesses.of(keys)).witnessed_until is None
    most, one = (judged(streams, Witnesses.of(keys, quorum)) for quorum in (2, 1))
    assert most.witnessed_until == one.witnessed_until > END
    assert (gaps(most, "weak_quorum"), gaps(one, "weak_quorum")) == ([], [True])


def test_one_key_under_two_names_is_one_witness():
    with pytest.raises(BadKey, match="1 different witness"):
        Witnesses.of([WITNESS.key, Cosigner("another.name", b"1" * 32).key], 2)


def test_a_quorum_time_is_when_enough_witnesses_had_each_covered_a_size():
    quorum = Quorum(2)
    assert [quorum.add(b"a", 10, 1), quorum.add(b"a", 12, 5), quorum.add(b"a", 12, 6)] == [[], [], []]
    assert quorum.add(b"b", 11, 2) == [(10, 2), (11, 5)]
    assert [quorum.add(b"c", 9, 3), quorum.add(b"c", 20, 9)] == [[], [(12, 9)]]


def test_a_witness_that_comes_back_leaves_a_stated_gap():
    report = judged(
        anchored(
            honest().streams(), cosigning=lambda at: [WITNESS] * (not END + MINUTE < at < END + 3 * MINUTE)
        )
    )
    assert (report.findings, gaps(report)) == ([], [False])
    assert report.witnessed_until > END + 4 * MINUTE


@pytest.mark.parametrize(("down_from", "routine"), [(1, [False]), (3, [])])
def test_the_latest_play_may_wait_a_minute_for_its_quorum(down_from, routine):
    report = judged(
        anchored(honest().streams(), cosigning=lambda at: [WITNESS] * (at < END + down_from * MINUTE))
    )
    assert gaps(report) == routine
    assert report.witnessed_until < END + down_from * MINUTE


@pytest.mark.parametrize("shift", [2 * MINUTE, -2 * MINUTE])
def test_times_that_the_witness_does_not_share_are_not_routine(shift):
    report = judged(anchored(honest().streams(), clock=lambda at: at + shift))
    assert (report.findings, gaps(report)) == ([], [False])


def test_history_from_before_the_first_anchor_is_stated_and_routine():
    report = judged(anchored(honest().streams(), since=END + 3 * MINUTE))
    assert (report.passes(strict=True), gaps(report)) == (True, [True])


def _rewritten():
    books = honest()
    books.cashier.pop()
    books.transfer(END + 4 * MINUTE, "money_deposited", 6)
    return books.streams()


def test_a_stream_that_differs_from_its_anchor_accuses_the_house():
    report = judged(anchored(honest().streams()) | _rewritten())
    assert found(report) == {("history_rewritten", True)}
    assert report.witnessed_until < END + 4 * MINUTE


def test_a_stream_that_is_shorter_than_its_anchor_accuses_the_house():
    streams = anchored(honest().streams())
    streams["cashier"].pop()
    assert found(judged(streams)) == {("history_rewritten", True)}


def test_an_export_that_is_only_older_than_the_anchors_accuses_nobody():
    streams = anchored(honest().streams())
    streams["cashier"].pop()
    assert audit(KEY, *signed(streams, with_manifest=False), witnesses=ONE).findings == []


def test_anchors_that_were_edited_on_their_way_neither_accuse_nor_vouch():
    streams = anchored(honest().streams())
    root = streams["anchors"][-2]["data"]["streams"]["cashier"]["root"].encode()
    report = audit(KEY, *(each.replace(root, b"0" * 64) for each in signed(streams, True)), witnesses=ONE)
    assert "root_mismatch" in {each.code for each in report.findings}
    assert (any(each.attributable for each in report.findings), report.witnessed_until) == (False, None)


def test_the_witnesses_own_checkpoint_shows_a_fork_an_old_prefix_and_dropped_anchors():
    streams = anchored(honest().streams())
    kept = [cosigned(streams["anchors"], END + 4 * MINUTE, WITNESS)]
    assert judged(streams, kept=kept).passes(strict=True)
    assert found(judged(anchored(_rewritten()), kept=kept)) == {("history_rewritten", True)}
    for shown in (anchored(Books().streams()), Books().streams()):
        report = judged(shown, kept=kept)
        assert (report.findings, gaps(report, "streams_not_supplied")) == ([], [False])


def test_a_new_epoch_is_held_to_the_anchors_of_the_old():
    def resumed(events):
        data = {"epoch": 2, "cause": "restored"}
        return [*events, {"at": END + 5 * MINUTE, "type": "log_resumed", "data": data}]

    streams = anchored(honest().streams())
    kept = [cosigned(streams["anchors"], END + 4 * MINUTE, WITNESS)]
    shorter = anchored(Books().streams())
    for shown, codes in (
        (streams, set()),
        (shorter, {"events_lost"}),
        (streams | Books().streams(), {"events_lost"}),
    ):
        exports = [sign(resumed(events), name, epoch=2) for name, events in shown.items()]
        assert {each.code for each in audit(KEY, *exports, kept=kept, witnesses=ONE).findings} == codes


def _quote(log, note):
    log[-1]["data"]["checkpoint"] = note


FALSE_ANCHORS = {
    "anchors itself": lambda log: log[-2]["data"]["streams"].update(anchors={"size": 1, "root": "0" * 64}),
    "no stream": lambda log: log[-2]["data"]["streams"].update({"../x": {"size": 1, "root": "0" * 64}}),
    "not grown": lambda log: log[-2]["data"]["streams"].update(log[-4]["data"]["streams"]),
    "before its events": lambda log: log[-2].update(at=log[-3]["at"]),
    "no note": lambda log: _quote(log, "hello"),
    "another root": lambda log: _quote(log, cosigned([*log[:-2], log[0]], END, WITNESS)),
    "the future": lambda log: _quote(log, cosigned(log, END, WITNESS)),
    "a later epoch": lambda log: _quote(log, cosigned(log[:-1], END, WITNESS, epoch=2)),
    "a moved cosignature": lambda log: _quote(
        log,
        SIGNER.sign(checkpoint_of(log[:-1], "anchors").text)
        + log[1]["data"]["checkpoint"].splitlines(True)[-1],
    ),
}


@pytest.mark.parametrize("name", FALSE_ANCHORS)
def test_an_anchor_that_no_honest_server_writes_is_a_finding(name):
    streams = anchored(honest().streams())
    log, last = streams["anchors"], copy.deepcopy(streams["anchors"][-1])
    FALSE_ANCHORS[name](log)
    if log[-1] == last:
        log.pop()
    assert found(judged(streams)) == {("wrong_anchor", True)}


@pytest.mark.parametrize(("delay_ms", "how"), [(0, "in_time"), (9000, "late")])
def test_a_cosignature_settles_a_beacon_rounds_timing(delay_ms, how):
    play = played()
    streams = anchored(
        {"table/t": Log(play.events), "cashier": play.cashier}, clock=lambda at: at + delay_ms - 1000
    )
    report = audit(KEY, *signed(streams, with_manifest=False), witnesses=ONE)
    assert report.checked[f"closings_{how}"] >= report.checked["rounds"] - 1 > 5
    assert gaps(report, "beacon_timing") == ([] if how == "in_time" else [False])
