"""What a player sets for themselves, deposit limits, and the operator's time zone."""

from collections import Counter

import pytest

from sabot.app.operators.protection import OWN_CHANGES_A_DAY
from sabot.ids import MAX_INTEGER
from sabot.store.unlogged.sessions import count_today
from sabot.table.days import DAY_MS
from tests.support import peers
from tests.support.racing import at_once
from tests.support.waiting import until


@pytest.fixture
def ann(api):
    api.table()
    api.deposit("ann", 10_000)
    api.open()
    return api.session("ann")


def limit(client, **kinds):
    return client.post("/players/ann/own-limits", {"currency": "EUR", **kinds})


def test_a_lower_limit_acts_at_once_and_a_higher_one_waits_a_day(api, ann):
    ann.bet(1, "ann", {"tie": 300}).ok()
    (allowance,) = limit(ann, stake={"month": 500}).ok()["allowances"]
    refused = ann.bet(1, "ann", {"tie": 201})
    assert refused.json["facts"] | {"used": 300} == allowance
    raised = limit(ann, stake={"month": 9000}).ok()
    (pending,), asked_at = raised["pending_limits"], api.events("protection_changed", "house")[-1]["at"]
    assert (raised["own_limits"]["EUR"]["stake"], pending["amount"]) == ({"month": 500}, 9000)
    assert DAY_MS <= pending["from"] - asked_at <= DAY_MS + 2000
    assert limit(ann, stake={"month": 9000}).ok()["pending_limits"] == [pending]
    assert ann.bet(1, "ann", {"tie": 201}).refusal == (409, "player_limit_reached")
    assert limit(ann, stake={"month": 400}).ok()["pending_limits"] == []
    assert {event["data"]["by"] for event in api.events("protection_changed", "house")} == {"player"}
    assert api.passes_audit()


def test_neither_the_player_nor_the_operator_loosens_the_other_s_limit(api, ann):
    api.post("/players/ann/limits", {"currency": "EUR", "loss": {"month": 100}}).ok()
    limit(ann, loss={"month": 500}).ok()
    assert ann.bet(1, "ann", {"tie": 101}).json["facts"]["set_by"] == "operator"
    api.post("/players/ann/limits", {"currency": "EUR"}).ok()
    limit(api, loss={"month": None}).ok()
    assert ann.bet(1, "ann", {"tie": 501}).json["facts"]["set_by"] == "player"
    assert ann.post("/players/ann/limits", {"currency": "EUR"}).refusal == (403, "forbidden")
    assert ann.post("/players/bo/own-limits", {"currency": "EUR"}).status == 404


def test_a_deposit_limit_counts_earlier_deposits_and_holds_under_concurrency(api, ann):
    api.post("/players/ann/limits", {"currency": "EUR", "deposit": {"month": 10_500}}).ok()
    # A program that knows no deposit limits must not drop them.
    api.post("/players/ann/limits", {"currency": "EUR", "stake": {"day": 1}}).ok()
    first = api.deposit("ann", 100, key="k").ok()
    api.post("/players/ann/withdrawals", {"currency": "EUR", "amount": 9000}, key="out").ok()
    replies = at_once([lambda: api.deposit("ann", 100)] * 10)
    assert Counter(each.json.get("code") for each in replies) == {None: 4, "player_limit_reached": 6}
    assert (api.deposit("ann", 100, key="k").ok(), api.deposit("ann", 100, "USD").status) == (first, 201)
    used = {each["kind"]: each["used"] for each in ann.get("/session").ok()["protection"]["allowances"]}
    assert (used, api.passes_audit()) == ({"deposit": 10_500, "stake": 0}, True)


def test_a_remote_wallet_s_deposits_cannot_be_limited_here(api):
    with peers.wallet() as wallet:
        peers.connect(api, wallet)
        assert limit(api, deposit={"day": 1}).refusal == (409, "wrong_wallet_mode")


def test_a_break_and_an_exclusion_only_grow_and_free_the_seat(api, ann, stack):
    api.table("s", seats=1)
    ann.post("/tables/s/sit", {"player_id": "ann"}).ok()
    for _ in range(OWN_CHANGES_A_DAY):
        count_today(stack.service.store, api.name, "changes ann")
    assert limit(ann, stake={"day": 1}).refusal == (409, "too_many")
    ends_at = ann.post("/players/ann/break", {"hours": 24}).ok()["excluded_until"]
    assert ann.bet(1, "ann", {"tie": 1}).json["facts"] == {"kind": "break", "until": ends_at}
    assert api.deposit("ann", 1).refusal == (409, "player_excluded")
    assert not api.get("/tables/s").ok()["seats"][0]["taken"]
    assert ann.post("/players/ann/break", {"hours": 1}).refusal == (409, "exclusion_stands")
    for body in ({}, {"permanent": False}, {"months": 1, "permanent": True}):
        assert ann.post("/players/ann/self-exclusion", body).status == 422
    assert (
        ann.post("/players/ann/self-exclusion", {"months": 6}).ok()["excluded_until"] > ends_at + 179 * DAY_MS
    )
    shown = ann.post("/players/ann/self-exclusion", {"permanent": True}).ok()
    assert (shown["excluded_until"], shown["exclusion_kind"]) == (MAX_INTEGER, "self_exclusion")
    assert api.post("/players/ann/resume").ok()["excluded_until"] == MAX_INTEGER
    assert api.passes_audit()


def test_a_day_ends_at_the_operator_s_midnight(api, ann):
    assert api.post("/time-zone", {"time_zone": "Mars/Olympus"}).status == 422
    assert api.post("/time-zone", {"time_zone": "Asia/Kathmandu"}).ok() == {"time_zone": "Asia/Kathmandu"}
    limit(ann, stake={"day": 5}).ok()
    midnight = (18 * 60 + 15) * 60_000
    until(lambda: ann.bet(1, "ann", {"tie": 6}).json["facts"]["until"] % DAY_MS == midnight, every=0.2)
    assert api.passes_audit()


def test_a_session_carries_the_page_s_links(api):
    api.post("/page", {"terms_url": "https://a.example/terms#1", "help_url": "https://a.example/help"}).ok()
    api.post("/page", {"help_url": None, "reality_check_minutes": 30}).ok()
    assert api.post("/page", {"terms_url": "javascript:alert(1)"}).status == 422
    session = api.session("ann", lang="da-DK", lobby_url="https://a.example/").get("/session").ok()
    links = {
        "lobby": "https://a.example/",
        "terms": "https://a.example/terms#1",
        "privacy": None,
        "help": None,
    }
    assert (session["links"], session["lang"], session["reality_check_minutes"]) == (links, "da-DK", 30)
