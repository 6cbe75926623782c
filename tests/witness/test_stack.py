"""A real stack, a real witness and a regulator's cron job."""

import json
import time

import msgspec
import pytest

from sabot.log.cosignatures import Witnesses, WitnessKey
from sabot.store.log.freeze import freeze
from tests.support import relay
from tests.support.api import audit
from tests.support.processes import sabot
from tests.support.waiting import until
from tests.support.witness import RunningWitness


@pytest.fixture
def regulator(tmp_path):
    running = RunningWitness(tmp_path / "regulator")
    yield running
    running.process.kill()


def is_cosigned(wanted, anchors):
    """Whether streams are anchored at these sizes, and the last anchor is cosigned."""
    sizes, last, cosigned = {}, 0, -1
    for each in anchors:
        if each["type"] == "streams_anchored":
            sizes, last = (
                sizes | {name: head["size"] for name, head in each["data"]["streams"].items()},
                each["seq"],
            )
        elif each["type"] == "anchors_cosigned":
            cosigned = int(each["data"]["checkpoint"].split("\n")[1])
    return wanted.items() <= sizes.items() and cosigned >= last


def play(api, table):
    api.table(table)
    api.bet(api.open(table), "ann", {"banker": 100}, table=table).ok()
    api.deal(1, table)
    api.settled(1, table)
    size = len(api.events(stream=f"tables/{table}"))
    until(lambda: is_cosigned({f"table/{table}": size}, api.events(stream="anchors")))


def test_nights_need_no_hand_work_for_a_new_table_a_rotated_key_and_a_new_epoch(
    own_stack, regulator, witness, tmp_path
):
    # The second witness takes requests and never answers.
    witness.hold.clear()
    up = own_stack(SABOT_WITNESSES=f"{regulator.setting},{witness.setting}")
    api, kept = up.operator(), tmp_path / "audit"
    name, first_key = api.verifier_key.partition("+")[0], api.verifier_key
    regulator.add(f"{name}/{api.name}/1/anchors", first_key)
    api.deposit("ann", 1000)

    def night(*more):
        options = ("--keep", kept, "--key", first_key, "--witness", regulator.setting, *more)
        result = sabot("nightly", up.url, *options, env={"SABOT_API_KEY": api.keys["auditor"]})
        assert (result.returncode, result.stderr) == (0, ""), result.stdout
        return result.stdout

    play(api, "first")
    assert night() == ""

    assert sabot("backup", tmp_path / "backup", "--data", up.data).returncode == 0
    new_key = json.loads(sabot("rotate", "signing-key", "--data", up.data, "--json").stdout)["verifier_key"]
    regulator.add(f"{name}/{api.name}/1/anchors", new_key)
    # The next anchor is due two seconds after this one, so the stop itself must see to the last deposit.
    api.deposit("ann", 1)
    until(
        lambda: (
            api.events("streams_anchored", "anchors")[-1]["data"]["streams"].get("cashier", {}).get("size")
            == 2
        )
    )
    api.deposit("ann", 2)
    up.process.popen.terminate()
    up.process.popen.wait()
    stopped_at = time.time() * 1000
    up.start()
    earlier = [each for each in api.events(stream="anchors") if each["at"] < stopped_at]
    assert is_cosigned({"cashier": 3}, earlier)
    play(api, "second")
    assert night() == ""

    freeze(up.service.store, api.name, "a drill")
    assert sabot("promote", api.name, "--data", up.data).returncode == 0
    regulator.add(f"{name}/{api.name}/2/anchors", new_key)
    play(api, "third")
    last = json.loads(night("--json"))
    year = json.loads((kept / "reports" / f"{last['reports'][-1]}.json").read_text())
    assert (year["totals"][0]["bets"], last["witnessed_until"] > last["from"]) == (3, True)
    assert (kept / "keys.txt").read_text().split() == [first_key, new_key]
    assert regulator.run("evidence").returncode == 0
    backup = json.loads(sabot("verify", tmp_path / "backup", "--key", first_key, "--json").stdout)
    assert (backup["verdict"], any("anchors" in path.name for path in (tmp_path / "backup").rglob("*"))) == (
        "pass",
        True,
    )
    witness.hold.set()


@pytest.mark.beacon
def test_a_cosignature_settles_a_beacon_rounds_timing_with_no_follower(own_stack, regulator, tmp_path):
    with relay.relay() as beacons:
        up = own_stack(SABOT_WITNESSES=regulator.setting, SABOT_BEACON_RELAYS=beacons.chain_url)
        api = up.operator()
        regulator.add(f"{api.verifier_key.partition('+')[0]}/{api.name}/1/anchors", api.verifier_key)
        # The usual margin. A cosignature's time is too coarse for the second that the other tests have.
        chain = msgspec.to_builtins(relay.CHAIN) | {"margin_seconds": 3}
        api.table(rules={"beacon": chain}, betting_seconds=1, pause_seconds=0)
        until(lambda: api.events("beacon_received"))
        logs = [*api.exports(), api.export("anchors")]
    report = audit(api.verifier_key, *logs, witnesses=Witnesses.of([WitnessKey.parse(regulator.key)]))
    assert (report.findings, report.checked["closings_in_time"] > 0, report.checked["closings_late"]) == (
        [],
        True,
        0,
    )
