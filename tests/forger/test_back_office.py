"""Re-signed forgeries of new limits, ended shoes, approvals and reversals. Both verifiers give the same findings."""

import json
import random

import pytest

from sabot.table.days import DAY_MS
from sabot.table.solo import own_table_id
from tests.forger.draft import Draft, Spot, copied
from tests.forger.originals import SAMPLE
from tests.forger.trial import load_verifier
from tests.nightly.house import House, night
from tests.support.api import audit
from tests.support.browser import chromium
from tests.support.logs import KEY
from tests.support.verifier import verify_folders

pytestmark = pytest.mark.browser

LOGS = json.loads(SAMPLE.read_text())
A, OWN = "table/a", f"table/{own_table_id('solo', 'ann')}"
AUTHORITY, ADJUSTMENT, SETTING = "wrong_authority", "wrong_adjustment", "wrong_setting"


@pytest.fixture(scope="module")
def both():
    """Gives the codes that each folder gets, once the two verifiers agree on them."""

    def judge(folders):
        found = {}
        for (name, files), result in zip(
            folders.items(), verify_folders(call, folders.values()), strict=True
        ):
            found[name] = sorted({each.code for each in audit(KEY, *files.values()).findings})
            assert result["codes"] == found[name], (name, result["findings"])
        return found

    with chromium() as browser:
        call = load_verifier(browser)
        yield judge


def nth(draft, kind, index, stream=None):
    return [each for each in draft.all(kind) if stream in (None, each.stream)][index]


def edit(kind, index, stream=None, **changes):
    """None removes a member, and a function of the draft gives its value."""

    def forge(draft):
        data = (spot := nth(draft, kind, index, stream)).event["data"]
        for name, value in changes.items():
            data[name] = value(draft) if callable(value) else value
            if value is None:
                del data[name]
        if spot.stream == "cashier":
            draft.repair_request(spot)

    return forge


def drop(kind, index, stream=None):
    return lambda draft: draft.drop(nth(draft, kind, index, stream))


def again(kind, index, stream=None, after_ms=0, **changes):
    """A copy at the end of its stream."""

    def forge(draft):
        name, event = nth(draft, kind, index, stream)
        data = copied(event["data"]) | changes | ({"request": draft.hex(32)} if name == "cashier" else {})
        draft.add(name, draft.end + after_ms, kind, **data)
        if name == "cashier":
            draft.repair_request(Spot(name, draft.streams[name][-1]))

    return forge


def of(kind, index, name):
    return lambda draft: nth(draft, kind, index).event["data"][name]


def set_limits(index, limits):
    """In the table's stream and the house's, from the nth `table_reconfigured` of table a."""

    def forge(draft):
        changes = [each for each in draft.all("limits_changed", "rules_changed") if each.stream == A]
        changes[index].event["data"]["limits"] = limits
        draft.all("table_reconfigured", table="a")[index].event["data"]["after"]["limits"] = limits

    return forge


def end_the_shoe_a_round_sooner(draft):
    draft.drop(ended := nth(draft, "shoe_ended", 0, A))
    draft.put_after(nth(draft, "round_settled", 0, A), ended.event)


def keep_the_seed(draft):
    draft.drop(nth(draft, "shoe_retired", 0, OWN))
    draft.add("house", draft.end + DAY_MS, "play_suspended", by=draft.admin)


def end_a_break_too(draft):
    own = {"own_exclusion": {"kind": "break", "until": draft.end + DAY_MS}}
    excluded, corrected = (each.event["data"] for each in draft.all("protection_changed"))
    excluded["after"] |= own
    corrected["before"] |= own


def grant_with_a_newer_key(draft):
    issued = {
        "key_id": (digest := draft.hex(64))[:16],
        "key_hash": digest,
        "role": "admin",
        "by": draft.admin,
    }
    asked = nth(draft, "correction_requested", 0)
    draft.put_after(asked, {"at": asked.event["at"], "type": "key_issued", "data": issued})
    for kind, index in (("approval_granted", 2), ("protection_changed", 1)):
        edit(kind, index, by=issued["key_id"])(draft)


def correct_a_later_exclusion(draft):
    asked, corrected = (
        nth(draft, "correction_requested", 0),
        nth(draft, "protection_changed", 1).event["data"],
    )
    later = {"excluded_until": asked.event["data"]["excluded_until"] + 1}
    data = {"player_id": "bo", "by": draft.admin, "before": corrected["before"], "after": later}
    draft.put_after(asked, {"at": asked.event["at"], "type": "protection_changed", "data": data})
    corrected["before"] = later
    asked.event["data"] |= later


def give_an_own_table_other_limits(draft):
    limits = nth(draft, "limits_changed", 0, OWN).event["data"]["limits"] = {"min": 1}
    nth(draft, "round_opened", 1, OWN).event["data"]["limits"] = limits
    nth(draft, "table_reconfigured", -1).event["data"]["after"]["limits"] = limits


def owe_an_adjustment(draft):
    spot = nth(draft, "balance_adjusted", 3)
    spot.event["type"] = "adjustment_owed"
    del spot.event["ledger"]
    draft.repair_request(spot)


def integrator(draft):
    return draft.key("integrator")


def admin(draft):
    return draft.admin


# By name: the changes, and all the codes that they get.
OFFICE = {
    "honest": ([], []),
    "a round hides its new limits": ([edit("round_opened", 1, A, limits=None)], ["wrong_rules"]),
    "a round names limits that did not change": (
        [edit("round_opened", 2, A, limits=of("shoe_shuffled", 1, "limits"))],
        ["wrong_rules"],
    ),
    "a round frees the spot that the next shoe drops": (
        [edit("round_opened", 1, A, limits={"min": 10, "max": 800})],
        ["wrong_rules"],
    ),
    "a bet passes the new maximum": (
        [
            edit("limits_changed", 0, OWN, limits={"min": 6, "max": 500}),
            edit("round_opened", 1, OWN, limits={"min": 6, "max": 500}),
        ],
        ["bet_outside_limits", SETTING],
    ),
    "a bet passes the new max_loss": (
        [set_limits(2, {"min": 10, "max": 800, "max_loss": 500})],
        ["bet_outside_limits", "wrong_rules"],
    ),
    "limits that contradict each other": (
        [edit("limits_changed", 0, "table/solo", limits={"min": 9, "max": 8})],
        [SETTING],
    ),
    "limits that the house stream lacks": ([drop("table_reconfigured", 2)], [SETTING]),
    "limits that the game never had": ([give_an_own_table_other_limits], [SETTING]),
    "a shared table follows a game": (
        [edit("limits_changed", 0, A, by="game"), edit("table_reconfigured", 0, by="game")],
        [AUTHORITY],
    ),
    "an early end that no admin asked for": ([drop("shoe_ended", 0, A)], ["shoe_cut_short"]),
    "an integrator ends a shoe": ([edit("shoe_ended", 0, A, by=integrator)], [AUTHORITY]),
    "a retired shoe is ended": ([again("shoe_ended", 0, A)], ["misplaced_event"]),
    "an ended shoe plays on": ([end_the_shoe_a_round_sooner], ["dealt_past_end"]),
    "an ended shoe keeps its seed": ([keep_the_seed], ["shoe_not_revealed"]),
    "a name for no key": ([edit("key_named", 0, key_id="0" * 16)], [SETTING]),
    "a cap in no currency": ([again("thresholds_set", 0, currency="gold")], [SETTING]),
    "a request in no currency": ([edit("cap_requested", 1, currency="gold")], [SETTING]),
    "one admin lowers the cap": ([again("thresholds_set", 2, after_ms=1, adjustment_cap=0)], []),
    "one admin raises the cap": ([again("thresholds_set", 2, adjustment_cap=1501)], [AUTHORITY]),
    "one admin removes the cap": ([edit("thresholds_set", 2, adjustment_cap=None)], [AUTHORITY]),
    "a higher cap than was granted": ([edit("thresholds_set", 1, adjustment_cap=2001)], [AUTHORITY]),
    "a cap's approval is used twice": ([again("thresholds_set", 1)], [AUTHORITY]),
    "a granted cap is by another key": (
        [edit("thresholds_set", 1, by=of("cap_requested", 0, "by"))],
        [AUTHORITY],
    ),
    "an admin grants their own request": (
        [edit("adjustment_requested", 0, by=of("approval_granted", 0, "by"))],
        [AUTHORITY],
    ),
    "a key grants an older request": ([grant_with_a_newer_key], [AUTHORITY]),
    "a correction lifts a later exclusion": ([correct_a_later_exclusion], [AUTHORITY]),
    "an integrator requests": ([edit("adjustment_requested", 0, by=integrator)], [AUTHORITY]),
    "a request is made twice": ([again("adjustment_requested", 1)], [AUTHORITY]),
    "a request is decided twice": ([again("approval_refused", 0)], [AUTHORITY]),
    "a correction of another player": ([edit("correction_requested", 0, player_id="cy")], [AUTHORITY]),
    "a correction of another exclusion": ([edit("correction_requested", 0, excluded_until=5)], [AUTHORITY]),
    "a correction goes further than asked": ([edit("correction_requested", 0, until=5)], [AUTHORITY]),
    "a correction with no grant": ([drop("approval_granted", 2)], [AUTHORITY]),
    "a correction ends a break too": ([end_a_break_too], [AUTHORITY, "protection_ignored"]),
    "an adjustment passes the cap": ([edit("balance_adjusted", 1, amount=101)], [ADJUSTMENT]),
    "adjustments add up past the cap": ([edit("balance_adjusted", 3, amount=1001)], [ADJUSTMENT]),
    "more than was granted": ([edit("balance_adjusted", 2, amount=899)], [ADJUSTMENT]),
    "an approved adjustment by another key": ([edit("balance_adjusted", 2, by=admin)], [ADJUSTMENT]),
    "a grant with no adjustment": ([drop("balance_adjusted", 2)], [ADJUSTMENT]),
    "an approval is used twice": ([again("balance_adjusted", 2)], [ADJUSTMENT]),
    "a refused request is paid": (
        [
            again("balance_adjusted", 2, amount=901),
            edit("balance_adjusted", -1, approval=of("approval_refused", 0, "approval")),
        ],
        [ADJUSTMENT],
    ),
    "an approved adjustment is reversed": ([again("adjustment_reversed", 0, adjustment=6, amount=900)], []),
    "a second reversal": ([again("adjustment_reversed", 0)], [ADJUSTMENT]),
    "a reversal of more": ([edit("adjustment_reversed", 0, amount=71)], [ADJUSTMENT]),
    "a reversal of a deposit": ([again("adjustment_reversed", 0, adjustment=1)], [ADJUSTMENT]),
    "a reversal of a reversal": ([again("adjustment_reversed", 0, adjustment=4)], [ADJUSTMENT]),
    "an integrator reverses": ([edit("adjustment_reversed", 0, by=integrator)], [AUTHORITY]),
    "an owed adjustment with no wallet": ([owe_an_adjustment], ["wrong_transfer"]),
}
OWING = {
    "honest": ([], []),
    "an owed adjustment passes the cap": ([again("adjustment_owed", 0, amount=1)], [ADJUSTMENT]),
    "an owed adjustment of no bet": ([again("adjustment_owed", 0, bet="0" * 32)], [ADJUSTMENT]),
    "what is still owed is to be debited": ([edit("reversal_owed", 0, cancels=None)], [ADJUSTMENT]),
    "what was credited is cancelled": (
        [edit("reversal_owed", 1, cancels=True), drop("adjustment_carried_out", 1)],
        [ADJUSTMENT],
    ),
    "carried out twice": ([again("adjustment_carried_out", 0)], [ADJUSTMENT]),
    "a cancelled adjustment is carried out": (
        [again("adjustment_carried_out", 0, adjustment=9, amount=70)],
        [ADJUSTMENT],
    ),
    "its cancellation is carried out": (
        [again("adjustment_carried_out", 0, adjustment=10, amount=70)],
        [ADJUSTMENT],
    ),
    "less is carried out": ([edit("adjustment_carried_out", 0, amount=99)], [ADJUSTMENT]),
    "what is carried out has an entry": (
        [
            lambda draft: nth(draft, "adjustment_carried_out", 1).event.update(
                ledger={"balance": 900, "entry": 9}
            )
        ],
        ["wrong_balance"],
    ),
}


def forged(operator, changes):
    draft = Draft(operator, LOGS[operator], random.Random(0))
    for change in changes:
        change(draft)
    draft.renumber()
    draft.repair_ledger()
    return draft


@pytest.mark.parametrize(
    ("operator", "cases"), [("office", OFFICE), ("owing", OWING)], ids=["office", "owing"]
)
def test_each_forgery_gets_its_findings(both, operator, cases):
    found = both({name: forged(operator, changes).sign()[0] for name, (changes, _) in cases.items()})
    assert found == {name: sorted(codes) for name, (_, codes) in cases.items()}


def period(draft, start, end):
    """A period's manifest, with slices of the house stream and the cashier, and the tables up to its end."""
    house = House(draft.streams, draft.operator)
    house.now = draft.end + 1
    files = {"manifest.txt": b"".join(house.stream("GET", f"/v1/log/period?from={start}&to={end}"))}
    for name in (each for each in draft.streams if house.size(each, end) > house.size(each, start)):
        first = 1 if name.startswith("table/") else house.size(name, start) + 1
        path = f"/v1/{name}/slice?first_seq={first}&last_seq={house.size(name, end)}"
        files[f"{name.replace('/', '-')}.jsonl"] = b"".join(house.stream("GET", path))
    return files


def moments(draft):
    """The times of the cashier's events, and of each step of an approval."""
    return sorted(
        {event["at"] for name, event in draft.all() if name == "cashier" or "approval" in event["data"]}
    )


@pytest.mark.parametrize("operator", ["office", "owing"])
def test_an_honest_period_or_night_passes_wherever_it_starts(both, operator, tmp_path):
    draft = forged(operator, [])
    found = both({start: period(draft, start, draft.end + 1) for start in moments(draft)})
    assert found == {start: [] for start in moments(draft)}
    house = House(draft.streams, operator)
    for at in [*moments(draft)[::3], draft.end + 1]:
        assert night(house, tmp_path, at).audit.report.findings == []


def test_a_period_holds_its_own_adjustments_to_the_rules(both):
    def from_the_reversal(*changes):
        draft = forged("office", changes)
        return period(draft, nth(draft, "adjustment_reversed", 0).event["at"], draft.end + 1)

    folders = {
        "an earlier one is reversed twice": from_the_reversal(again("adjustment_reversed", 0)),
        "a deposit is reversed": from_the_reversal(again("adjustment_reversed", 0, adjustment=8, amount=100)),
        "an approval is used twice": from_the_reversal(again("balance_adjusted", 2)),
    }
    assert both(folders) == {name: [ADJUSTMENT] for name in folders}
