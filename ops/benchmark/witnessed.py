"""What a witness costs a crowded table, and what a night's audit costs after a long history."""

import shutil
from contextlib import ExitStack
from functools import partial

from ops.benchmark.rig import PLAYERS, Rig
from ops.benchmark.settling import place
from ops.benchmark.timing import Repeats, seconds_of
from tests.support.desk import Desk
from tests.support.processes import sabot
from tests.support.waiting import until
from tests.support.witness import RunningWitness

BETS_A_ROUND = 250


def measure(folder, scale):
    with ExitStack() as cleanup:
        cleanup.callback((witness := RunningWitness(folder / "witness")).process.kill)
        rig = cleanup.enter_context(Rig(folder / "witnessed", scale, SABOT_WITNESSES=witness.setting))
        with Rig(folder / "plain", scale) as plain:
            cost = _cost(rig, plain, witness)
        usual, long = (_night_after(days, rig, witness, folder / f"audit-{days}") for days in (1, 10))
        runs = Repeats(scale, usual=usual, long=long)
        return cost | {
            "nightly_events": scale.events // 20,
            "nightly_ms": round(1000 * runs.median("long")),
            "nightly_10x": runs.ratio("long", "usual"),
        }


def _introduce(api, witness):
    witness.add(api.get("/anchors/checkpoint").content.decode().partition("\n")[0], api.verifier_key)
    until(lambda: api.events("anchors_cosigned", "anchors"))


def _cost(rig, plain, witness):
    """A difference of a few percent needs more repeats than the other figures."""
    _introduce(rig.api, witness)
    for each in (rig, plain):
        each.api.table("one")
        each.bets(["one"])
    runs = Repeats(
        rig.scale._replace(repeats=rig.scale.repeats**2 - rig.scale.repeats),
        witnessed=partial(rig.bets, ["one"]),
        plain=partial(plain.bets, ["one"]),
    )
    return {
        "witness_cost_percent": 100 * (1 - runs.ratio("witnessed", "plain")),
        "cosigned_within_ms": _longest_wait(rig.api),
    }


def _longest_wait(api):
    """From the first event that an anchor adds of the table, to the logging of the anchor's cosignature."""
    times, log, size, waits = (
        [each["at"] for each in api.events(stream="tables/one")],
        api.events(stream="anchors"),
        0,
        [],
    )
    cosigned = [
        (int(each["data"]["checkpoint"].split("\n")[1]), each["at"])
        for each in log
        if "checkpoint" in each["data"]
    ]
    for anchor in log:
        if head := anchor["data"].get("streams", {}).get("table/one"):
            waits += [at - times[size] for covered, at in cosigned if covered >= anchor["seq"]][:1]
            size = head["size"]
    return max(waits)


def _night_after(days, rig, witness, kept):
    """Returns what times the audit of one more day, each time from the same saved state."""
    _introduce(api := rig.operator(), witness)
    desk = Desk(rig.up.service, api.name, api.keys)
    for number in range(PLAYERS):
        desk.deposit(f"p{number}", 10**9)
    api.table()

    def play(count):
        for _ in range(count * rig.scale.events // 20 // (2 * BETS_A_ROUND)):
            place(api, "t", number := api.open(), BETS_A_ROUND)
            api.deal(number)
        api.settled(number)

    def audit(folder):
        options = ("--keep", folder, "--key", api.verifier_key, "--witness", witness.setting)
        result = sabot("nightly", api.url, *options, env={"SABOT_API_KEY": api.keys["auditor"]})
        assert result.returncode == 0, result

    def night():
        shutil.rmtree(copy := kept.with_suffix(".copy"), ignore_errors=True)
        return seconds_of(partial(audit, shutil.copytree(kept, copy)))

    for _ in range(days):
        play(1)
        audit(kept)
    play(1)
    return night
