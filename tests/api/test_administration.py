import pytest


@pytest.fixture
def betting(api):
    api.table()
    api.deposit("ann", 1000)
    api.bet(api.open(), "ann", {"banker": 100}).ok()
    return api


def test_new_rules_wait_for_the_next_shoe_and_retire_the_one_that_was_waiting(api):
    api.table(rules={"preset": "ez", "decks": 6, "cut_card": 260})
    api.deposit("ann", 1000)
    api.open()
    change = {"rules": {"decks": 8, "side_bets": ["panda_8"]}, "limits": {"min": 5}, "reason": "spring"}
    table = api.post("/tables/t/rules", change).ok(200)
    assert (table["rules"]["decks"], table["next_shoe"]["rules"]["decks"], table["next_shoe"]["shoe"]) == (
        6,
        8,
        3,
    )
    assert table["next_shoe"]["rules"]["pays"]["banker"] == table["rules"]["pays"]["banker"]
    assert api.post("/tables/t/rules", change).ok() == table
    assert api.bet(1, "ann", {"panda_8": 5}).refusal == (422, "spot_not_offered")
    api.bet(1, "ann", {"tie": 1}).ok()
    number = 1
    while api.deal(number)["shoe"] == 1:
        number = api.open()
    assert api.bet(api.open(), "ann", {"tie": 1}).refusal == (422, "stake_below_minimum")
    api.bet(number + 1, "ann", {"panda_8": 5}).ok()
    assert [event["data"]["reason"] for event in api.events("shoe_retired")] == ["rules_changed", "finished"]
    (logged,) = (event["data"] for event in api.events("table_reconfigured", "house"))
    assert (logged["before"]["limits"], logged["after"]["limits"], logged["reason"]) == (
        {},
        {"min": 5},
        "spring",
    )
    assert api.passes_audit()


def test_a_change_is_held_to_the_same_checks_as_an_opening(betting):
    assert (
        betting.post("/tables/t/rules", {"rules": {"preset": "short-tableau"}}).refusal[1]
        == "edge_not_acknowledged"
    )
    assert betting.post("/tables/t/rules", {"limits": {"min": 2, "max": 1}}).refusal[1] == "invalid_request"


def test_a_paused_table_finishes_its_round_and_opens_no_other(betting):
    assert [betting.post("/tables/t/pause", {"reason": "x"}).ok()["status"] for _ in range(2)] == [
        "paused"
    ] * 2
    betting.deal(1)
    assert betting.settled(1)["totals"]["EUR"]["bets"] == 1
    assert betting.post("/tables/t/rounds").refusal == (409, "table_paused")
    betting.post("/tables/t/resume").ok()
    assert betting.open() == 2
    assert betting.passes_audit()


def test_closing_deals_the_open_round_and_reveals_every_shoe(betting):
    table = betting.post("/tables/t/close").ok()
    assert (table["status"], table["live_shoe"], table["next_shoe"]) == ("closed", None, None)
    assert betting.settled(1)["status"] == "settled"
    for path, body in (("rounds", None), ("resume", None), ("rules", {}), ("client-seeds", {"seed": "x"})):
        assert betting.post(f"/tables/t/{path}", body).refusal == (409, "table_closed")
    assert betting.bet(1, "ann", {"tie": 1}).refusal == (409, "betting_closed")
    assert betting.post("/tables/t/close").ok()["status"] == "closed"
    assert betting.audit().passes(complete=True)


def test_a_whole_rule_set_replaces_the_table_s_own(api):
    api.table(rules={"preset": "no-commission", "side_bets": ["big"], "last_coups": {"big": 9}})
    standard = api.get("/presets").ok()["presets"]["standard"]
    assert api.post("/tables/t/rules", {"rules": standard}).ok()["rules"] == standard


def test_an_acknowledgement_stands_while_the_rules_do(api):
    api.table(rules={"preset": "short-tableau"}, acknowledge=["player"])
    assert api.post("/tables/t/rules", {"limits": {"min": 5}}).ok()["limits"]["min"] == 5
