"""Adjustments under a cap, their reversal, and what takes two admins."""

import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import until

WHY = {"reason": "complaint 17"}


@pytest.fixture
def bet(api):
    api.keys["second"] = api.post("/keys", {"role": "admin"}).ok()["key"]
    api.table()
    api.deposit("ann", 1000).ok()
    api.post("/thresholds", {"currency": "EUR", "adjustment_cap": 5000, **WHY}).ok()
    return api.bet(api.open(), "ann", {"banker": 1000}).ok()["bet"]


def adjust(api, bet, amount, key=None):
    return api.post(f"/bets/{bet}/adjustments", {"amount": amount, **WHY}, key=key or uuid.uuid4().hex)


def at_once(call, times=8):
    with ThreadPoolExecutor(times) as pool:
        replies = list(pool.map(call, range(times)))
    return Counter(each.json.get("code", "ok") for each in replies)


def test_the_cap_counts_all_of_a_bets_adjustments_also_at_once(api, bet):
    first = adjust(api, bet, 1000, "first").ok(201)
    assert at_once(lambda _: adjust(api, bet, 2000)) == {"ok": 2, "approval_needed": 6}
    assert (adjust(api, bet, 1000, "first").ok(201), api.balance("ann")) == (first, 5000)
    assert adjust(api, bet, 1).json["facts"] == {"amount": 5000, "currency": "EUR"}
    api.post(f"/bets/{bet}/adjustments/{first['seq']}/reverse", WHY).ok(201)
    assert adjust(api, bet, 1000).ok()["balance"] == 5000
    assert api.passes_audit()


def test_a_second_admin_grants_a_large_adjustment_once(api, bet):
    body = {"bet": bet, "amount": 90_000, **WHY}
    asked = api.post("/approvals/adjustment", body, key="k").ok(201)
    assert api.post("/approvals/adjustment", body, key="k").ok(201) == asked
    assert (api.get("/approvals").ok()["approvals"], api.balance("ann")) == ([asked], 0)
    assert [each["kind"] for each in api.get("/floor").ok()["alerts"]] == ["approvals_waiting"]
    path = f"/approvals/{asked['approval']}"
    assert api.post(f"{path}/grant").refusal == (403, "second_admin_needed")
    assert at_once(lambda _: api.post(f"{path}/grant", role="second")) == {"ok": 8}
    assert api.post(f"{path}/refuse").refusal == (409, "approval_closed")
    assert (api.get("/approvals").ok()["approvals"], api.balance("ann")) == ([], 90_000)
    (made,) = api.get(f"/bets/{bet}/adjustments").ok()["adjustments"]
    assert made["approval"] == asked["approval"]
    assert api.passes_audit()


def test_a_refused_request_does_nothing(api, bet):
    path = f"/approvals/{api.post('/approvals/adjustment', {'bet': bet, 'amount': 9000, **WHY}).ok()['approval']}"
    api.post(f"{path}/refuse", WHY).ok()
    entry = api.get("/journal").ok()["entries"][0]
    assert (entry["type"], entry["after"]["amount"]) == ("approval_refused", 9000)
    assert api.post(f"{path}/grant", role="second").refusal == (409, "approval_closed")
    assert api.post(f"/approvals/{'0' * 32}/grant").refusal == (404, "approval_not_found")
    assert api.balance("ann") == 0


def test_nobody_becomes_the_second_admin_by_rotating_a_key(api, bet):
    path = f"/approvals/{api.post('/approvals/adjustment', {'bet': bet, 'amount': 9000, **WHY}).ok()['approval']}"
    own = api.get("/me").ok()["key_id"]
    api.keys["admin"] = api.post(f"/keys/{own}/rotate", {"grace_seconds": 0}).ok()["key"]
    assert api.post(f"{path}/grant").refusal == (403, "second_admin_needed")
    assert api.post(f"{path}/grant", role="second").refusal == (409, "approval_closed")
    assert api.balance("ann") == 0


def test_one_admin_can_lower_the_cap_but_not_raise_it(api, bet):
    def cap(amount, path="/thresholds"):
        return api.post(path, {"currency": "EUR", "adjustment_cap": amount, **WHY})

    api.post("/thresholds", {"currency": "EUR", "large_win": 7, **WHY}).ok()
    assert cap(0).ok()["thresholds"][0]["adjustment_cap"] == 0
    assert [each.refusal for each in (cap(1), cap(None), adjust(api, bet, 1))] == [
        (409, "approval_needed")
    ] * 3
    api.post(
        f"/approvals/{cap(None, '/approvals/adjustment-cap').ok()['approval']}/grant", role="second"
    ).ok()
    (now,) = api.get("/thresholds").ok()["thresholds"]
    assert (now["adjustment_cap"], now["large_win"], adjust(api, bet, 10**9).status) == (None, 7, 201)
    assert api.passes_audit()


def test_an_adjustment_is_reversed_once_and_only_if_the_money_is_there(api, bet):
    path = f"/bets/{bet}/adjustments/{adjust(api, bet, 700).ok()['seq']}/reverse"
    api.post("/players/ann/withdrawals", {"currency": "EUR", "amount": 1}, key="out").ok()
    assert api.post(path, WHY).refusal == (409, "insufficient_funds")
    api.deposit("ann", 1001).ok()
    assert at_once(lambda number: api.post(path, {"reason": f"try {number}"})) == {
        "ok": 1,
        "adjustment_closed": 7,
    }
    _, reversal = api.get(f"/bets/{bet}/adjustments").ok()["adjustments"]
    assert api.post(path, {"reason": reversal["reason"]}).ok(201) == reversal
    assert (reversal["compensation"], api.balance("ann")) == (-700, 1000)
    assert [each["amount"] for each in api.session("ann").get(f"/bets/{bet}/recall").ok()["adjustments"]] == [
        700,
        -700,
    ]
    for seq in (1, reversal["seq"], 99):
        assert api.post(f"/bets/{bet}/adjustments/{seq}/reverse", WHY).refusal == (
            404,
            "adjustment_not_found",
        )
    assert api.passes_audit()


def test_two_admins_correct_the_operators_exclusion_and_never_the_players(api, bet):
    def request(player):
        return api.post("/approvals/exclusion", {"player_id": player, "until": None, **WHY})

    def grant(asked):
        return api.post(f"/approvals/{asked['approval']}/grant", role="second")

    api.session("bob").post("/players/bob/break", {"hours": 24}).ok()
    assert request("bob").refusal == (409, "exclusion_stands")
    for player in ("ann", "bob"):
        api.post(f"/players/{player}/exclusion", {"reason": "24h cool-off"}).ok()
        grant(request(player).ok(201)).ok()
    api.deposit("ann", 5).ok()
    assert api.deposit("bob", 5).json["facts"]["kind"] == "break"

    api.post("/players/ann/exclusion").ok()
    lifted, outdated = request("ann").ok(), request("ann").ok()
    assert at_once(lambda _: grant(lifted)) == {"ok": 8}
    assert grant(outdated).refusal == (409, "approval_closed")
    api.post("/players/ann/exclusion", {"reason": "a new ground"}).ok()
    assert grant(outdated).refusal == (409, "approval_closed")
    assert api.get("/players/ann/protection").ok()["operator_excluded_until"] == 2**53 - 1
    assert api.passes_audit()


def test_the_server_s_own_audit_agrees_with_all_of_it(api, bet):
    api.post(f"/bets/{bet}/adjustments/{adjust(api, bet, 700).ok()['seq']}/reverse", WHY).ok()
    for amount in (9000, 9001):
        asked = api.post("/approvals/adjustment", {"bet": bet, "amount": amount, **WHY}).ok()
    api.post(f"/approvals/{asked['approval']}/grant", role="second").ok()
    path = f"/audits/{api.post('/audits').ok()['audit']}"
    assert until(lambda: api.get(path).ok()["result"], seconds=60)["findings"] == []
