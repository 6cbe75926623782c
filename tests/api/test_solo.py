"""Solo games, players' own tables, display names and free play, over HTTP."""

from contextlib import closing

import pytest

from sabot.store.registry import list_operators
from tests.support import peers
from tests.support.api import Operator, audit, standard_payout
from tests.support.racing import at_once
from tests.support.solo import play_alone, table_in, whole_audit


@pytest.fixture
def api(api):
    api.table("solo", solo=True, name="Privé", limits={"min": 10, "max": 500, "max_loss": 77_777})
    for player in ("ann", "bo"):
        api.deposit(player, 10_000)
    return api


def own(api, player):
    return api.session(player), api.post("/tables/solo/solo", {"player_id": player}).ok()["id"]


def test_a_player_gets_one_table_and_deals_it_from_a_shoe_with_their_seed(api):
    wanted = {"player_id": "ann", "currency": "EUR", "table": "solo"}
    (table,) = {table_in(each.ok()["url"]) for each in at_once([lambda: api.post("/sessions", wanted)] * 4)}
    ann = api.session("ann")
    shown = ann.get(f"/tables/{table}").ok()
    assert (shown["name"], shown["solo"], shown["player_id"], shown["limits"]["max"]) == (
        "Privé",
        True,
        "ann",
        500,
    )
    assert ann.post(f"/tables/{table}/rounds").refusal == (409, "client_seed_needed")
    bet = play_alone(ann, table, "ann")["bet"]
    api.post(f"/bets/{bet}/adjustments", {"amount": 7, "reason": "sorry"}, key="k").ok()
    recalled = ann.get(f"/bets/{bet}/recall").ok()
    paid = standard_payout(winner := recalled["coup"]["winner"], "banker", 100)
    expected = {"table_name": "Privé", "payout": paid, "commission": 5 * (winner == "banker")}
    assert (expected | {"balance_before": 10_000, "balance_after": 9_900 + paid}).items() <= recalled.items()
    assert [each["amount"] for each in recalled["adjustments"]] == [7]
    assert (
        audit(api.verifier_key, ann.get(f"/tables/{table}/rounds/1/proof?bet={bet}").content).findings == []
    )
    assert [each["id"] for each in api.get("/tables").ok()["tables"]] == ["solo"]
    report = whole_audit(api)
    assert (report.findings, report.checked["bets"], report.passes(strict=True)) == ([], 1, True)


def test_nobody_else_plays_or_sees_an_own_table_and_nobody_plays_at_the_game(api):
    (ann, table), bo = own(api, "ann"), api.session("bo")
    play_alone(ann, table, "ann")
    number = ann.open(table)
    others = [bo.get(f"/tables/{table}{path}") for path in ("", "/view", "/rounds/1/proof")]
    others += [
        bo.get(f"/tables/solo--{'0' * 22}"),
        bo.post("/tables/solo/rounds"),
        bo.bet(number, "bo", {"tie": 10}, table),
    ]
    assert {each.refusal for each in others} == {(403, "forbidden")}
    by_staff = [
        api.bet(number, "bo", {"tie": 10}, table),
        api.post(f"/tables/{table}/rounds/{number}/deal", {"player_id": "bo"}),
        api.post("/sessions", {"player_id": "bo", "currency": "EUR", "table": table}),
        api.post("/tables/solo/rounds"),
        api.post(f"/tables/{table}/rules", {"limits": {"min": 1}}),
        api.post(f"/tables/{table}/close"),
    ]
    assert {each.refusal for each in by_staff} == {(409, "table_is_solo")}


def test_an_impossible_table_is_refused(api):
    solo = [{"solo": True} | each for each in ({"seats": 2}, {"betting_seconds": 9}, {"id": "x" * 41})]
    for settings in (*solo, {"id": f"a--{'0' * 22}"}, {"name": " "}, {"name": "a\nb"}):
        assert api.post("/tables", {"id": "x", "currency": "EUR"} | settings).refusal == (
            422,
            "invalid_request",
        )


def test_an_own_table_follows_its_game_s_name_pause_rules_and_close(api):
    api.post("/tables/solo/rules", {"rules": {"shuffle_every_coup": True}}).ok()
    ann, table = own(api, "ann")
    play_alone(ann, table, "ann")
    with closing(peers.Watcher(ann, route="view", table=table)) as view:
        view.until("balances")
        api.post("/tables/solo/name", {"name": "<b>Rouge</b>"}).ok()
        api.post("/tables/solo/pause").ok()
        while (shown := view.until("table")[-1]["data"])["status"] != "paused":
            pass
        assert shown["name"] == "<b>Rouge</b>"
        api.post("/play/suspend").ok()
        assert view.until("play")[-1]["data"] == {"suspended": True}
    api.post("/play/resume").ok()
    assert ann.post(f"/tables/{table}/rounds").refusal == (409, "table_paused")
    api.post("/tables/solo/resume").ok()
    api.post("/tables/solo/rules", {"limits": {"min": 200}}).ok()
    play_alone(ann, table, "ann", {"banker": 600})
    ann.post(f"/tables/{table}/client-seeds", {"seed": "x"}).ok()
    refused = ann.bet(ann.open(table), "ann", {"tie": 100}, table)
    assert refused.json["facts"] == {"spot": "tie", "amount": 200, "currency": "EUR"}
    api.post("/tables/solo/close").ok()
    closed = ann.get(f"/tables/{table}").ok()
    assert (closed["status"], closed["live_shoe"], closed["next_shoe"]) == ("closed", None, None)
    assert api.post("/tables/solo/solo", {"player_id": "bo"}).refusal == (409, "table_closed")
    assert whole_audit(api).findings == []


def test_free_play_has_the_table_s_game_and_leaves_nothing_in_the_real_log(api, stack):
    limits = {"min": 5000, "max_loss": 10**9}
    rules = api.table("timed", betting_seconds=3600, rules={"preset": "no-commission"}, limits=limits)[
        "rules"
    ]
    api.post("/page", {"help_url": "https://help.example/"}).ok()
    api.post("/tables/timed/name", {"name": "Salon"}).ok()
    before = [api.export(stream) for stream in ("cashier", "house")]
    started = api.post("/sessions/free", {"table": "timed", "lang": "fi"}).ok(201)
    guest = Operator(api.name, api.url, {"admin": started["token"]}, api.verifier_key)
    table, player = started["table"], started["player_id"]
    shown, session = guest.get(f"/tables/{table}").ok(), guest.get("/session").ok()
    assert (shown["rules"], shown["name"], shown["currency"], shown["limits"]["min"]) == (
        rules,
        "Salon",
        "FUN",
        5000,
    )
    assert (session["free_play"], session["lang"], session["links"]["help"]) == (
        True,
        "fi",
        "https://help.example/",
    )
    purse = guest.balance(player, "FUN")
    bet = play_alone(guest, table, player, {"player": 5000, "banker": 5000, "tie": 5000})
    assert guest.balance(player, "FUN") == purse - 15_000 + bet["payout"]
    assert guest.post("/session/refill").ok()["balance"] == max(purse, purse - 15_000 + bet["payout"])
    assert guest.post(f"/players/{player}/break", {"hours": 1}).refusal == (403, "forbidden")
    assert api.session("ann").post("/session/refill").refusal == (403, "forbidden")
    assert [api.export(stream) for stream in ("cashier", "house")] == before
    assert (api.get(f"/bets/{bet['bet']}").status, api.get("/bets").ok()["bets"]) == (404, [])
    assert session["operator"] not in list_operators(stack.service.store)
    api.post("/tables/solo/pause").ok()
    assert api.post("/sessions/free", {"table": "solo"}).refusal == (409, "table_paused")
