"""Running the floor: limits from the next round, an early end to a shoe, and the live view."""

import pytest

from tests.support.api import audit, audited

LIMITS = {
    "min": 100,
    "max": 50_000,
    "max_loss": 900_000,
    "spots": {"tie": {"max": 2000}},
    "other_currencies": {"USD": {"min": 200, "max": 40_000}},
}


def change(api, limits, table="t", **options):
    return api.post(f"/tables/{table}/limits", {"limits": limits, "reason": "a quiet night"}, **options)


@pytest.fixture
def playing(api):
    api.table(limits=LIMITS, rules={"side_bets": ["player_pair"]})
    api.deposit("ann", 10**6).ok()
    api.open()
    return api


def test_a_lowered_maximum_holds_from_the_next_round_and_the_rest_stays(playing):
    api, before = playing, playing.get("/tables/t").ok()
    table = change(api, {"max": 1000}).ok(200)
    assert (table["limits"], table["next_limits"]) == (before["limits"], before["limits"] | {"max": 1000})
    assert table["next_shoe"]["commitment"] == before["next_shoe"]["commitment"]
    api.bet(1, "ann", {"banker": 5000}).ok(201)
    api.deal(1)
    assert api.bet(api.open(), "ann", {"banker": 5000}).refusal == (422, "stake_above_maximum")
    assert api.bet(2, "ann", {"banker": 99}).refusal == (422, "stake_below_minimum")
    table = api.get("/tables/t").ok()
    assert (table["limits"], table["next_limits"]) == (before["limits"] | {"max": 1000}, None)
    assert table["live_shoe"]["shoe"] == 1
    assert api.passes_audit()


def test_a_replay_tells_what_changed_during_its_round(playing):
    api = playing
    change(api, {"max": 1000}).ok()
    api.deal(1)
    api.open()
    api.post("/tables/t/end-shoe", {"reason": "new cards"}).ok()
    api.deal(2)
    first, second = (api.get(f"/tables/t/rounds/{number}/replay").ok()["steps"] for number in (1, 2))
    assert "This round keeps its own" in first[1]["says"]
    assert (first[0]["reasons"], '"max":1000' in second[0]["reasons"][0]) == ([], True)
    assert second[1]["says"].endswith("so this round is its last. Reason: new cards")


def test_null_removes_and_a_contradiction_changes_nothing(playing):
    api = playing
    assert change(api, {"max": 50}).json["errors"][0]["field"] == "limits.max"
    assert api.post("/tables/t/limits", {"limits": {"max": 900}}).json["errors"][0]["field"] == "reason"
    assert change(api, {"max": 900}, role="integrator").refusal == (403, "forbidden")
    change(api, {"max": 50_000}).ok()
    assert api.events("limits_changed") == []
    removed = {"max_loss": None, "spots": {"tie": None}, "other_currencies": {"USD": {"max": None}}}
    change(api, removed).ok()
    assert [each["data"]["limits"] for each in api.events("limits_changed")] == [
        {"min": 100, "max": 50_000, "other_currencies": {"USD": {"min": 200}}}
    ]


def test_a_proof_of_a_bet_under_a_raised_maximum_passes_and_hides_max_loss(playing):
    api = playing
    api.deal(1)
    change(api, {"max": 200_000}).ok()
    placed = api.bet(api.open(), "ann", {"player": 150_000}).ok(201)
    api.deal(2)
    api.settled(2)
    proof = api.session("ann").get(f"/tables/t/rounds/2/proof?bet={placed['bet']}").content
    assert audit(api.verifier_key, proof).findings == []
    assert b"900000" not in proof + placed["receipt"].encode()


def test_a_spot_that_the_next_shoe_drops_keeps_its_limit_in_the_live_one(playing):
    api = playing
    change(api, {"spots": {"player_pair": {"max": 300}}}).ok()
    api.post("/tables/t/rules", {"rules": {"side_bets": []}}).ok()
    change(api, {"max": 9000}).ok()
    api.deal(1)
    assert api.bet(api.open(), "ann", {"player_pair": 400}).refusal == (422, "stake_above_maximum")
    assert api.bet(2, "ann", {"banker": 9001}).refusal == (422, "stake_above_maximum")
    assert api.passes_audit()


def test_an_own_table_takes_its_games_limits_at_its_next_round(api):
    api.table("solo", solo=True, limits={"max": 5000})
    api.deposit("ann", 10**5).ok()
    own = api.post("/tables/solo/solo", {"player_id": "ann"}).ok()["id"]
    api.post(f"/tables/{own}/client-seeds", {"seed": "mine"}).ok()
    api.deal(api.open(own), own)
    api.post("/tables/solo/rules", {"rules": {"decks": 6}}).ok()
    change(api, {"max": 500}, "solo").ok()
    assert change(api, {"max": 400}, own).refusal == (409, "table_is_solo")
    assert api.bet(api.open(own), "ann", {"banker": 600}, own).refusal == (422, "stake_above_maximum")
    assert audit(api.verifier_key, *api.exports(), api.export(f"tables/{own}")).findings == []


def test_a_players_limits_change_one_at_a_time(api):
    api.post(
        "/players/ann/limits", {"currency": "EUR", "stake": {"day": 900, "week": 5000}, "loss": {"day": 700}}
    ).ok()
    body = {"currency": "EUR", "stake": {"day": 400}, "loss": {"day": None}, "reason": "review"}
    assert api.post("/players/ann/limits/change", body).ok()["limits"]["EUR"] == {
        "stake": {"day": 400, "week": 5000},
        "loss": {},
        "deposit": {},
    }


def test_a_shoe_that_is_ended_plays_its_round_and_is_priced(playing):
    api, body = playing, {"reason": "new rules should start", "shoe": 1}
    api.bet(1, "ann", {"banker": 1000, "player": 1000, "tie": 1000}).ok()
    assert api.post("/tables/t/end-shoe", body | {"shoe": 2}).refusal == (409, "shoe_not_live")
    for _ in range(2):
        assert api.post("/tables/t/end-shoe", body).ok()["live_shoe"]["ended_early"]
    api.bet(1, "ann", {"banker": 1000}).ok()
    assert api.deal(1)["winner"]
    api.settled(1)
    assert api.post("/tables/t/end-shoe", body).refusal == (409, "shoe_not_live")
    assert api.get(f"/tables/t/rounds/{api.open()}").ok()["shoe"] == 2
    run = audited(api.verifier_key, *api.exports())
    (ended,) = run.early_ends.summary().rounds
    assert (run.report.findings, dict(run.report.retired_early)) == ([], {"ended_early": 1})
    assert (ended.round, ended.reason, ended.staked) == (1, "new rules should start", {"EUR": 4000})
    assert ended.would_have_paid == {"EUR": {"banker": 3900, "player": 2000, "tie": 12_000}[ended.winner]}


def test_the_floor_shows_stakes_and_the_worst_loss(playing):
    api = playing
    api.deposit("bob", 10**5).ok()
    api.bet(1, "ann", {"banker": 1000, "tie": 200}).ok()
    api.bet(1, "bob", {"player": 5000}).ok()
    api.post(f"/bets/{api.bet(1, 'bob', {'tie': 1000}).ok()['bet']}/cancel").ok()
    floor = api.get("/floor", role="auditor").ok()
    (table,) = floor["tables"]
    assert (table["players"], floor["alerts"]) == (["ann", "bob"], [])
    # If Player wins, the house pays 5,000 and keeps 1,200.
    assert table["stakes"] == {"EUR": {"bets": 2, "staked": 6200, "exposure": 3800}}
    api.deal(1)
    api.settled(1)
    assert api.get("/floor").ok()["tables"][0]["stakes"] == {}


def test_the_journal_says_who_why_before_and_after(api):
    boss = api.post("/keys", {"role": "admin", "name": "Boss", "reason": "new hire"}).ok(201)
    api.keys["boss"] = boss["key"]
    api.table(limits={"max": 500}, name="Salon", reason="opening night")
    change(api, {"max": 400}, role="boss").ok()
    api.post("/tables/t/pause", {"reason": "break"}).ok()
    api.post("/tables/t/resume").ok()
    api.post("/tables/t/name", {"name": "Privé"}).ok()
    api.post(f"/keys/{boss['key_id']}/name", {"name": "Floor"}).ok()
    api.post("/page", {"reality_check_minutes": 30, "reason": "licence"}).ok()

    renamed, resumed, paused, limited, opened = api.get("/journal?subject=table%20t").ok()["entries"]
    assert (renamed["before"], renamed["after"]) == ({"name": "Salon"}, {"name": "Privé"})
    assert [(each["before"]["status"], each["after"]["status"]) for each in (paused, resumed)] == [
        ("active", "paused"),
        ("paused", "active"),
    ]
    assert (limited["by_name"], limited["reason"]) == ("Floor", "a quiet night")
    assert (limited["before"]["limits"], limited["after"]["limits"]) == ({"max": 500}, {"max": 400})
    assert (opened["reason"], opened["before"], opened["after"]["currency"]) == ("opening night", None, "EUR")

    whole, paged, after = api.get("/journal").ok()["entries"], [], ""
    while after is not None:
        page = api.get(f"/journal?limit=3{after and '&after=' + after}").ok()
        paged, after = paged + page["entries"], page["next"]
    assert paged == whole
    page, named = whole[:2]
    assert (page["before"]["reality_check_minutes"], page["after"]["reality_check_minutes"]) == (60, 30)
    assert (named["before"], named["after"]) == ({"name": "Boss"}, {"name": "Floor"})

    (listed,) = (each for each in api.get("/keys").ok()["keys"] if each["name"])
    issued = next(each for each in whole if each["reason"] == "new hire")
    assert (listed["name"], listed["issued_at"]) == ("Floor", issued["at"])
    assert api.post(f"/keys/{boss['key_id']}/rotate").ok()["name"] == "Floor"
    me = api.get("/me", role="boss").ok()
    assert (me["operator"], me["role"], me["name"]) == (api.name, "admin", "Floor")
    assert api.passes_audit()
