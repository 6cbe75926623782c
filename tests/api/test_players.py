"""Sessions, protection and switches."""

from collections import Counter

import pytest

from tests.support.processes import ORIGIN
from tests.support.racing import at_once
from tests.support.waiting import until


@pytest.fixture
def api(api):
    api.table()
    for player in ("ann", "bo"):
        api.deposit(player, 10_000)
    api.open()
    return api


def test_a_session_plays_as_its_player_and_learns_nothing_of_others(api):
    api.table("s", seats=2)
    api.deposit("ann", 5, "JPY")
    ann, bo = api.session("ann"), api.session("bo")
    for who, name in ((ann, "ann"), (bo, "bo")):
        who.post("/tables/s/sit", {"player_id": name}, key="same").ok()
    theirs = bo.bet(api.open("s"), "bo", {"tie": 7}, table="s").ok()["bet"]
    mine = ann.bet(1, "ann", {"tie": 1}, table="s").ok()["bet"]
    before = api.exports()
    refused = [
        ann.bet(1, "bo", {"tie": 1}),
        ann.post("/tables/s/leave", {"player_id": "bo"}),
        ann.post(f"/bets/{theirs}/cancel"),
    ]
    refused += map(
        ann.get, (f"/bets/{theirs}", "/players/bo/bets", "/players/bo/balances", "/players/bo/protection")
    )
    assert {reply.status for reply in refused} == {404}
    assert ann.bet(1, "ann", {"tie": 1}, currency="JPY").refusal == (422, "currency_not_accepted")
    assert bo.post("/tables/s/rounds/1/deal").refusal == (409, "not_shoe_holder")
    assert ann.post("/tables/t/rounds/1/deal").refusal == (409, "table_has_no_seats")
    assert api.exports() == before

    assert ann.post("/tables/s/rounds/1/deal?wait=settled").ok()["totals"] is None
    assert list(ann.get("/players/ann/balances").ok()["balances"]) == ["EUR"]
    for path in ("/tables", "/tables/s/rounds", f"/tables/s/rounds/1/proof?bet={mine}", "/players/ann/bets"):
        assert b'bo"' not in ann.get(path).content and b'bo\\"' not in ann.get(path).content


def test_an_expired_foreign_or_orphaned_token_changes_nothing(api, stack):
    short, key = api.session("ann", seconds=1), api.post("/keys", {"role": "integrator"}).ok()
    minted = api.post(
        "/sessions",
        {"player_id": "ann", "currency": "EUR"},
        headers={"Authorization": f"Bearer {key['key']}"},
    ).ok()
    api.post(f"/keys/{key['key_id']}/revoke").ok()
    assert api.get("/tables", headers={"Authorization": f"Bearer {minted['token']}"}).status == 401
    until(lambda: short.get("/tables").status == 401, every=0.1)
    assert short.bet(1, "ann", {"tie": 1}).status == 401
    assert stack.operator().session("ann").bet(1, "ann", {"tie": 1}).refusal == (404, "table_not_found")
    assert api.events("bet_placed") == []
    assert api.get(f"/tables?token={api.keys['admin']}", headers={"Authorization": None}).status == 401


def test_only_allowed_origins_may_call_from_a_browser(api):
    allowed, other = (
        api.call("OPTIONS", "/tables/t/rounds/1/bets", headers={"Origin": each})
        for each in (ORIGIN, "https://x.example")
    )
    assert (
        allowed.status,
        allowed.headers["Access-Control-Allow-Origin"],
        other.headers["Access-Control-Allow-Origin"],
    ) == (200, ORIGIN, None)


def test_an_excluded_player_can_only_withdraw_and_the_exclusion_only_grows(api):
    placed = api.bet(1, "ann", {"tie": 1}, key="k").ok()
    assert api.post("/players/ann/exclusion", {"until": 1_800_767_409}).refusal == (422, "invalid_request")
    api.post("/players/ann/exclusion", {"until": "2099-01-01", "reason": "asked"}).ok()
    assert api.bet(1, "ann", {"tie": 1}).refusal == api.deposit("ann", 1).refusal == (409, "player_excluded")
    assert api.bet(1, "ann", {"tie": 1}, key="k").ok() == placed
    assert api.post("/players/ann/exclusion", {"until": "2098-01-01"}).refusal == (409, "exclusion_stands")
    api.post("/players/ann/withdrawals", {"currency": "EUR", "amount": 9999}, key="out").ok()
    assert [event["data"]["reason"] for event in api.events("protection_changed", "house")] == ["asked"]


def test_a_stake_limit_counts_earlier_play_and_holds_across_tables_under_concurrency(api):
    api.table("u")
    api.open("u")
    early = api.bet(1, "ann", {"tie": 300}).ok()["bet"]
    api.post("/players/ann/limits", {"currency": "EUR", "stake": {"week": 1000, "month": 5000}}).ok()
    replies = at_once(
        [lambda table=table: api.bet(1, "ann", {"tie": 100}, table=table) for table in "tu" * 10]
    )
    assert Counter(reply.json.get("code") for reply in replies) == {None: 7, "player_limit_reached": 13}
    api.post(f"/bets/{early}/cancel").ok()
    api.bet(1, "ann", {"tie": 300}).ok()


def test_a_loss_limit_counts_open_bets_as_lost_until_they_are_paid(api):
    api.post("/players/ann/limits", {"currency": "EUR", "loss": {"month": 200}}).ok()
    bet = api.bet(1, "ann", {"player": 100, "banker": 100}).ok()["bet"]
    assert api.bet(1, "ann", {"tie": 1}).refusal == (409, "player_limit_reached")
    api.settled(api.deal(1)["round"])
    paid = api.get(f"/bets/{bet}").ok()["payout"]
    assert api.bet(api.open(), "ann", {"tie": paid + 1}).refusal == (409, "player_limit_reached")
    api.bet(2, "ann", {"tie": paid}).ok()


def test_switches_stop_new_play_and_the_round_under_way_finishes(api):
    api.bet(1, "ann", {"tie": 1}).ok()
    api.post("/players/ann/suspend").ok()
    assert (api.bet(1, "ann", {"tie": 1}).refusal[1], api.bet(1, "bo", {"tie": 1}).status) == (
        "player_suspended",
        201,
    )
    assert api.post("/play/suspend", {"reason": "incident"}).ok() == {"suspended": True}
    api.table("timed", betting_seconds=600)
    assert api.bet(1, "bo", {"tie": 1}).refusal == (409, "play_suspended")
    assert api.settled(api.deal(1)["round"])["totals"]["EUR"]["bets"] == 2
    assert (api.post("/tables/t/rounds").refusal[1], api.get("/tables/timed").ok()["round"]) == (
        "play_suspended",
        None,
    )
    for path in ("/play/resume", "/players/ann/resume"):
        api.post(path).ok()
    api.bet(api.open(), "ann", {"tie": 1}).ok()
    until(lambda: api.get("/tables/timed").ok()["round"])
    assert api.passes_audit()


def test_a_session_is_held_to_its_currency_and_to_ten_seeds_a_shoe(api):
    api.deposit("ann", 5, "USD")
    assert (
        api.session("ann", "USD").post(f"/bets/{api.bet(1, 'ann', {'tie': 1}).ok()['bet']}/cancel").status
        == 422
    )
    ann = api.session("ann")
    assert [ann.post("/tables/t/client-seeds", {"seed": "x"}).status for _ in range(11)] == [*[201] * 10, 409]
    api.session("bo").post("/tables/t/client-seeds", {"seed": "x"}).ok()


def test_a_retry_key_gives_the_same_session_but_never_revives_one(api):
    def mint():
        return api.post("/sessions", {"player_id": "ann", "currency": "EUR", "seconds": 2}, key="k").ok()

    first = mint()
    assert mint() == first
    until(lambda: mint() != first, every=0.2)
    assert api.get("/tables", headers={"Authorization": f"Bearer {first['token']}"}).status == 401
