"""A house with its own keys and Redis lies to an auditor who holds only the keys and can ask the witness."""

import json

import pytest
from click.testing import CliRunner

from sabot.app.recovery.promotion import promote
from sabot.cli.commands.checkpoints import checkpoints
from sabot.cli.commands.export import export
from sabot.cli.commands.nightly import nightly
from sabot.cli.commands.verify import verify
from sabot.errors import Unusable
from sabot.store.log.freeze import freeze
from tests.support.desk import served
from tests.support.dumps import dump, load
from tests.support.processes import sabot
from tests.witness.conftest import opened, witnessed_by


@pytest.fixture
def house(desk, witness):
    """It has no archive, which would tell of the lie."""
    (desk := opened(witnessed_by(desk, witness))).introduce(witness)
    desk.play(1)
    desk.witness()
    return desk


def take_back(house, witness, keep=()):
    """Plays a round that the witness cosigns, then puts Redis back as it was, but for the keys that hold `keep`."""
    before = dump(redis := house.store.redis)
    house.play(1)
    house.witness()
    kept = {key: value for key, value in dump(redis).items() if any(word in key for word in keep)}
    redis.flushall()
    load(redis, before | kept)
    return witnessed_by(house, witness)


def honest(house, _):
    house.play(1)
    house.witness()
    return house


def shows_an_old_prefix(house, witness):
    return take_back(house, witness)


def forks(house, witness):
    house = take_back(house, witness)
    for _ in range(3):
        honest(house, witness)
    assert witness.answers[-1] == 422
    return house


def erases_a_round_and_keeps_its_anchors(house, witness):
    (house := take_back(house, witness, ("anchor", "witness"))).play(2, bets=9)
    house.witness()
    assert witness.answers[-1] == 200
    return house


def starts_a_new_epoch(house, witness):
    house = take_back(house, witness)
    freeze(house.store, house.operator, "an excuse")
    promote(house.service, house.operator, "an excuse")
    (house := witnessed_by(house, witness)).introduce(witness)
    honest(house, witness)
    assert witness.answers[-1] == 200
    return house


def hides_its_new_epoch(house, witness):
    before = dump(redis := house.store.redis)
    starts_a_new_epoch(house, witness)
    redis.flushall()
    load(redis, before)
    return witnessed_by(house, witness)


def backdates(house, witness):
    """Its events bear a time ten minutes before the witness first hears of them."""
    witness.ahead = 600
    return honest(house, witness)


def run(house, command, *arguments):
    result = CliRunner().invoke(
        command,
        [*map(str, arguments), "--json"],
        env={"SABOT_API_KEY": house.keys["auditor"]},
        standalone_mode=False,
        catch_exceptions=False,
    )
    told = json.loads(result.stdout)
    unusual = [gap for gap in told.get("unchecked", ()) if not gap["routine"]]
    return result.return_value, {each["code"] for each in (*told.get("findings", ()), *unusual)}


@pytest.mark.parametrize(
    ("lie", "code"),
    [
        (honest, None),
        (shows_an_old_prefix, "history_rewritten"),
        (forks, "history_rewritten"),
        (erases_a_round_and_keeps_its_anchors, "history_rewritten"),
        (starts_a_new_epoch, "events_lost"),
        (hides_its_new_epoch, "history_rewritten"),
        (backdates, "not_witnessed"),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_each_lie_fails_a_whole_audit_and_a_first_night(house, witness, tmp_path, lie, code):
    house, kept, whole = lie(house, witness), tmp_path / "kept", tmp_path / "whole"
    key, asked = f"--key={house.service.signer.verifier_key}", f"--witness={witness.setting}"
    with served(house) as url:
        _, at_once = run(house, checkpoints, url, "--keep", kept, key, asked)
        run(house, export, url, "--out", whole)
        night = run(house, nightly, url, "--keep", tmp_path / "nights", key, asked)
    status, offline = run(house, verify, whole, key, "--witness", witness.key, "--since", kept, "--strict")
    assert (status, night[0]) == ((1, 1) if code else (0, 0))
    # An export that is only older accuses nobody, so it is `checkpoints` that names an old prefix.
    for codes in (at_once | offline, night[1]):
        assert code in codes if code else not codes
    assert not (tmp_path / "nights" / "rejected").exists()


def test_checkpoints_keeps_the_one_that_matched_an_old_export(house, witness, tmp_path):
    key, kept = f"--key={house.service.signer.verifier_key}", tmp_path / "kept"
    with served(house) as url:
        run(house, checkpoints, url, "--keep", kept, key)
        run(house, export, url, "--out", old := tmp_path / "old")
        matched = {path.read_text() for path in kept.rglob("*.checkpoint")}
        honest(house, witness)
        assert run(house, checkpoints, url, "--keep", kept, key) == (0, set())
    assert matched < {path.read_text() for path in kept.rglob("*.checkpoint")}
    assert run(house, verify, old, key, "--since", kept)[0] == 0


def test_a_witness_that_is_not_heard_fails_the_night_until_it_is(house, witness, tmp_path):
    options = ("--keep", tmp_path / "audit", f"--key={house.service.signer.verifier_key}")
    asked, mistyped = f"--witness={witness.setting}", f"--witness={witness.setting.replace('prefix', 'typo')}"
    with served(house) as url:
        with pytest.raises(Unusable, match="holds no checkpoint of this operator"):
            run(house, checkpoints, url, "--keep", tmp_path / "kept", mistyped)
        assert run(house, nightly, url, *options, mistyped) == (1, {"not_witnessed"})
        assert run(house, nightly, *options, asked) == (1, {"not_witnessed"})
        assert run(house, nightly, url, *options, asked) == (0, set())
        verdicts = [
            json.loads(path.read_text())["verdict"] for path in sorted(tmp_path.glob("audit/verdicts/*"))
        ]
        assert verdicts == ["fail", "pass"]
        forgetful = sabot("nightly", url, *options, env={"SABOT_API_KEY": house.keys["auditor"]})
    assert "given no --witness" in forgetful.stdout
    assert run(house, verify, tmp_path / "audit" / "nights", options[-1], "--strict") == (0, set())
