"""Re-signed forgeries of solo play, of a player's own limits and of the operator's days, in both verifiers."""

import json
import random

import pytest

from sabot.table.days import DAY_MS
from sabot.table.solo import own_table_id
from tests.forger.draft import Draft, Spot
from tests.forger.originals import SAMPLE
from tests.forger.trial import load_verifier
from tests.support.api import audit
from tests.support.browser import chromium
from tests.support.logs import KEY
from tests.support.verifier import verify_folders

LOG = json.loads(SAMPLE.read_text())["alone"]
ANN, BO = (f"table/{own_table_id('solo', player)}" for player in ("ann", "bo"))


def data(draft, stream, kind, index=0):
    return [each["data"] for each in draft.streams[stream] if each["type"] == kind][index]


def latest(draft, player):
    return draft.all("protection_changed", player_id=player)[-1].event["data"]["after"]


def change(draft, player="ann", by="player", after_ms=0, **after):
    before = latest(draft, player)
    after = {name: value for name, value in (before | after).items() if value}
    draft.add(
        "house",
        draft.end + after_ms,
        "protection_changed",
        player_id=player,
        before=before,
        after=after,
        by=by,
    )


def raise_in(draft, wait_ms):
    change(
        draft, raises=[{"currency": "EUR", "kind": "deposit", "span": "month", "due_at": draft.end + wait_ms}]
    )


def fold_the_raise(draft, early_ms):
    limits = {"EUR": {"deposit": {"month": 9000}, "stake": {"month": 5000}}}
    wait_ms = latest(draft, "ann")["raises"][0]["due_at"] - draft.end - early_ms
    change(draft, after_ms=wait_ms, own_limits=limits, raises=None)


def deposit(draft, amount, at=None, player="ann"):
    sent = {
        "player_id": player,
        "currency": "EUR",
        "amount": amount,
        "by": draft.admin,
        "request": draft.hex(32),
    }
    draft.add("cashier", at or draft.end + 1, "money_deposited", **sent)
    draft.repair_request(draft.pick("money_deposited", request=sent["request"]))


def deposit_round_midnight(draft, second_ms):
    """Two deposits that fit a daily limit only on two days. Midnight in Copenhagen in January is 23:00 UTC."""
    change(
        draft,
        own_limits={
            "EUR": latest(draft, "ann")["own_limits"]["EUR"] | {"deposit": {"day": 10, "month": 9000}}
        },
    )
    midnight = 20_835 * DAY_MS - 3_600_000
    deposit(draft, 10, midnight - 2)
    deposit(draft, 10, midnight + second_ms)


def lower_the_stake_limit(draft):
    for _, event in draft.all("protection_changed", player_id="ann")[1:]:
        for side in (event["data"]["before"], event["data"]["after"]):
            side["own_limits"]["EUR"].get("stake", {}).update(month=319)


def move_the_past(draft):
    offsets = [[draft.end - 1, 60], [draft.end + 1, 0]]
    draft.add("house", draft.end, "time_zone_set", time_zone="UTC", offsets=offsets, by=draft.admin)


def bet_as_another(draft):
    for event in draft.streams[BO]:
        if event["type"].startswith("bet_"):
            event["data"]["player_id"] = "cy"
    draft.repair_request(Spot(BO, next(each for each in draft.streams[BO] if each["type"] == "bet_placed")))
    deposit(draft, 500, draft.streams[BO][0]["at"] - 1, "cy")


def give_other_limits(draft):
    for kind in ("table_opened", "shoe_shuffled"):
        data(draft, BO, kind)["limits"] = {"min": 1}


CASES = {
    "honest": (lambda d: None, None),
    "a raise after a day": (lambda d: raise_in(d, DAY_MS), None),
    "a raise too soon": (lambda d: raise_in(d, DAY_MS - 1), "protection_ignored"),
    "a raise that is due": (lambda d: fold_the_raise(d, 0), None),
    "a raise that is not due": (lambda d: fold_the_raise(d, 1), "protection_ignored"),
    "staff remove own limits": (lambda d: change(d, by=d.admin, own_limits=None), "protection_ignored"),
    "staff end a break": (lambda d: change(d, "bo", d.admin, own_exclusion=None), "protection_ignored"),
    "a player sets the operator's limits": (lambda d: change(d, limits={"EUR": {}}), "wrong_authority"),
    "two raises of one limit": (lambda d: change(d, raises=latest(d, "ann")["raises"] * 2), "wrong_setting"),
    "a deposit in a break": (lambda d: deposit(d, 1, player="bo"), "protection_ignored"),
    "deposits up to the limit": (lambda d: deposit(d, 4000), None),
    "deposits past the limit": (lambda d: deposit(d, 4001), "protection_ignored"),
    "deposits on two local days": (lambda d: deposit_round_midnight(d, 0), None),
    "deposits on one local day": (lambda d: deposit_round_midnight(d, -1), "protection_ignored"),
    "stakes past an own limit": (lower_the_stake_limit, "protection_ignored"),
    "a zone that changes the past": (move_the_past, "wrong_setting"),
    "another's bet": (bet_as_another, "wrong_seating"),
    "another's table": (
        lambda d: data(d, "table/solo", "table_opened").update(player_id="ann"),
        "wrong_setting",
    ),
    "an own table of nobody": (lambda d: data(d, BO, "table_opened").pop("player_id"), "wrong_setting"),
    "no client seed": (
        lambda d: d.drop(*(s for s in d.all("client_seed_added") if s.stream == BO)),
        "wrong_salt",
    ),
    "limits that the game never had": (give_other_limits, "wrong_setting"),
    "a game that is not solo": (lambda d: data(d, "table/solo", "table_opened").pop("solo"), "wrong_setting"),
    "a game with no shoe": (
        lambda d: d.drop(*(s for s in d.all("shoe_committed") if s.stream == "table/solo")),
        "misplaced_event",
    ),
    "a game that closes itself": (
        lambda d: data(d, "table/solo", "table_closed").update(by="game"),
        "wrong_authority",
    ),
    "a name by nobody": (
        lambda d: data(d, "table/solo", "table_renamed").update(by="player"),
        "wrong_authority",
    ),
    "an own table renamed": (
        lambda d: d.add(BO, d.end, "table_renamed", name="x", by=d.admin),
        "misplaced_event",
    ),
}


def forged(name):
    CASES[name][0](draft := Draft("alone", LOG, random.Random(0)))
    draft.renumber()
    draft.repair_ledger()
    return draft.sign()[0]


@pytest.mark.browser
def test_both_verifiers_give_each_forgery_its_finding_and_pass_what_is_allowed():
    folders = list(map(forged, CASES))
    with chromium() as browser:
        results = verify_folders(load_verifier(browser), folders)
    for (name, (_, code)), files, result in zip(CASES.items(), folders, results, strict=True):
        found = {each.code for each in audit(KEY, *files.values()).findings}
        assert (code in found) if code else not found, (name, found)
        assert (code in result["codes"]) if code else result["strict"] == "pass", (name, result)
