"""The house's side, against a witness that shares no code with Sabot."""

import json
from contextlib import ExitStack

import pytest

from sabot.app.history import exports
from sabot.app.monitoring.doctor import examine
from sabot.app.recovery.promotion import promote
from sabot.app.recovery.rotation import rotate_signing_key
from sabot.auditor.monitors import Monitor
from sabot.log.cosignatures import Witnesses
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.recovery.rescheduling import reschedule
from tests.support.api import audit
from tests.support.dumps import dump
from tests.support.outside_witness import outside_witness
from tests.witness.conftest import opened, witnessed_by


def advice(desk):
    return " ".join(
        each.advice for each in examine(desk.service.settings) if "witness" in (each.advice or "")
    )


def verdict(desk, *witnesses, quorum=None, keys=()):
    given = Witnesses.of([Monitor.parse(each.setting).key for each in witnesses], quorum)
    logs = [*desk.exports().values(), b"".join(desk.do(exports.export, "anchors"))]
    report = audit([desk.service.signer.verifier_key, *keys], *logs, witnesses=given)
    assert report.findings == []
    return report


def is_witnessed_to_the_end(desk, *witnesses, **options):
    last = json.loads(desk.exports()["table/t"].splitlines()[-1])
    return (verdict(desk, *witnesses, **options).witnessed_until or 0) >= last["at"]


def test_without_witnesses_nothing_is_written_and_they_can_be_turned_on_later(desk, witness):
    opened(desk).play(3)
    before = dump(desk.store.redis)
    desk.witness()
    assert dump(desk.store.redis) == before
    assert not [key for key in before if "anchor" in key or "witness" in key]
    (desk := witnessed_by(desk, witness)).introduce(witness)
    desk.witness()
    assert is_witnessed_to_the_end(desk, witness)


def test_an_idle_operator_comes_to_rest(house, witness):
    calls, logs = len(witness.answers), dump(house.store.redis, "*:log:*")
    house.witness()
    assert (len(witness.answers), dump(house.store.redis, "*:log:*")) == (calls, logs)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((503, "secret"), "cannot be reached"),
        ((429, ""), "cannot be reached"),
        ((200, ""), "answers wrongly"),
        ((200, "— outside.example/w AAAA\n"), "answers wrongly"),
        ((302, ""), "answers wrongly"),
        ((409, "secret"), "answers wrongly"),
        ((409, "1\n"), "answers wrongly"),
        ((409, "999\n"), "has cosigned another history"),
        ((422, ""), "has cosigned another history"),
        ((200, "x" * (2 << 20)), "the witness"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_a_witness_that_is_down_or_wrong_costs_advice_and_a_gap(house, witness, answer, words):
    until, witness.fault = verdict(house, witness).witnessed_until, answer
    house.play(1)
    house.witness()
    assert words in advice(house)
    assert "secret" not in advice(house)
    assert verdict(house, witness).witnessed_until == until
    witness.fault = None
    house.witness()
    assert (advice(house), is_witnessed_to_the_end(house, witness)) == ("", True)


def test_a_witness_that_lost_its_state_is_caught_up_and_named(house, witness):
    house.play(1)
    witness.latest.clear()
    house.witness()
    assert witness.answers[-2:] == [409, 200]
    assert "had lost its state" in advice(house)
    assert is_witnessed_to_the_end(house, witness)


def test_one_witness_of_three_can_be_down_under_a_quorum_of_two(archived):
    with ExitStack() as cleanup:
        three = [cleanup.enter_context(outside_witness(f"outside.example/{name}")) for name in "abc"]
        house = opened(witnessed_by(archived, *three))
        for each in three[1:]:
            house.introduce(each)
        house.witness()
    assert is_witnessed_to_the_end(house, *three, quorum=2)
    assert verdict(house, *three).witnessed_until is None


def test_anchors_outlive_a_restart_the_archive_and_a_rebuild(house, witness, server):
    for _ in range(3):
        house.play(14)
        house.witness()
    server.restart()
    assert house.archive()
    house.play(1)
    assert house.rebuild() == []
    house.witness()
    assert is_witnessed_to_the_end(house, witness)
    assert (advice(house), house.server_audit()) == ("", [])


def test_the_doctor_says_what_to_tell_a_witness_after_a_rotation_and_in_a_new_epoch(house, witness):
    old = house.service.signer.verifier_key
    rotate_signing_key(house.service.settings)
    for status, epoch in ((403, 1), (404, 2)):
        (house := witnessed_by(house, witness)).play(1)
        house.witness()
        log = f"{house.service.origin(house.operator, epoch, 'anchors')} {house.service.signer.verifier_key}"
        assert f"({status})" in advice(house)
        assert f"`{log}`" in advice(house)
        house.introduce(witness)
        house.witness()
        assert (advice(house), is_witnessed_to_the_end(house, witness, keys=[old])) == ("", True)
        freeze(house.store, house.operator, "a test")
        promote(house.service, house.operator, "a test")


@pytest.mark.parametrize("name", ["anchored", "unanchored", "anchors_due", "witnesses"])
def test_a_lost_key_is_made_again_or_the_doctor_asks_for_a_rebuild(house, witness, name):
    house.play(1)
    assert house.store.redis.delete(getattr(keys := Keys(house.operator), name))
    if name == "anchored":
        house.play(1)
        assert any("sabot rebuild" in (each.advice or "") for each in examine(house.service.settings))
        house.rebuild()
    reschedule(house.store, house.operator)
    assert house.store.redis.zscore(keys.anchors_due, "anchor") is not None
    house.witness()
    assert is_witnessed_to_the_end(house, witness)
