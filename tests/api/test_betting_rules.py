from collections import Counter

import pytest

from sabot.game.presets import PRESETS, SIDE_BETS
from tests.support.racing import at_once


@pytest.fixture
def rich(api):
    for player in ("ann", "bo"):
        api.deposit(player, 1_000_000)
    return api


def codes(replies):
    return Counter(reply.json.get("code", "ok") for reply in replies)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_plays_with_every_side_bet_and_verifies(rich, preset):
    rules = {"preset": preset, "side_bets": list(SIDE_BETS)}
    if preset == "short-tableau":
        refused = rich.post("/tables", {"id": "t", "currency": "EUR", "rules": rules})
        assert refused.refusal == (422, "edge_not_acknowledged")
        assert "player favours the player by 1.2680%" in refused.json["detail"]
    warned = [
        spot for spot, odds in rich.post("/odds", {"rules": rules}).ok()["spots"].items() if odds["warning"]
    ]
    spots = rich.table(rules=rules, acknowledge=warned)["rules"]["pays"]
    for _ in range(6):
        rich.bet(number := rich.open(), "ann", dict.fromkeys(spots, 101)).ok()
        rich.deal(number)
    rich.settled(6)
    assert rich.passes_audit()
    assert rich.get("/tables/t/odds").ok() == rich.get(f"/odds?preset={preset}").ok()


def test_a_table_s_rules_and_limits_can_be_posted_back(api):
    first = api.table(
        rules={"preset": "ez", "pays": {"tie": None, "perfect_pair": {"both_hands": None}}},
        limits={"max": 9, "other_currencies": {"JPY": {}}},
    )
    second = api.table("u", rules=first["rules"], limits=first["limits"])
    assert (second["rules"], second["limits"]) == (first["rules"], first["limits"])


def test_a_side_bet_closes_after_its_last_coup_and_a_void_is_no_coup(rich):
    rich.table(rules={"side_bets": ["big"], "last_coups": {"big": 2}})
    rich.deal(rich.open())
    rich.post(f"/tables/t/rounds/{rich.open()}/void", {"reason": "x"}).ok()
    rich.bet(rich.open(), "ann", {"big": 10}).ok()
    rich.deal(3)
    assert rich.bet(rich.open(), "ann", {"big": 10}).refusal == (409, "spot_closed")


def test_a_table_may_refuse_stakes_that_would_need_rounding(rich):
    rich.table(rules={"rounding": "refuse"})
    refused = rich.bet(rich.open(), "ann", {"banker": 30})
    assert (refused.refusal, "multiple of 20" in refused.json["detail"]) == (
        (422, "stake_needs_rounding"),
        True,
    )
    rich.bet(1, "ann", {"banker": 40, "player": 31}).ok()


def test_a_table_may_shuffle_for_every_coup(api):
    api.table(rules={"shuffle_every_coup": True, "burn": False})
    assert [(each["shoe"], each["position"]) for each in (api.deal(api.open()) for _ in range(3))] == [
        (1, 1),
        (2, 1),
        (3, 1),
    ]
    assert api.passes_audit()


def test_each_currency_and_spot_has_its_own_limits(rich):
    yen = {"min": 500, "max": 600}
    rich.table(
        limits={
            "min": 100,
            "max": 1000,
            "spots": {"tie": {"min": 10, "max": 50}},
            "other_currencies": {"JPY": yen},
        }
    )
    rich.deposit("ann", 5000, "JPY")
    rich.open()
    assert rich.bet(1, "ann", {"tie": 51}).refusal[1] == "stake_above_maximum"
    assert rich.bet(1, "ann", {"tie": 100}, currency="JPY").refusal[1] == "stake_below_minimum"
    assert rich.bet(1, "ann", {"tie": 600}, currency="JPY").ok()["balance"] == 4400
    assert codes(at_once([lambda: rich.bet(1, "ann", {"tie": 10})] * 20)) == {
        "ok": 5,
        "spot_limit_reached": 15,
    }
    rich.deal(1)
    assert {code: totals["staked"] for code, totals in rich.settled(1)["totals"].items()} == {
        "EUR": 50,
        "JPY": 600,
    }
    assert rich.passes_audit()


def test_the_cap_on_the_table_s_loss_holds_under_concurrency_and_counts_hedges(rich):
    rich.table(limits={"max_loss": 1000})
    rich.open()
    assert codes(at_once([lambda: rich.bet(1, "ann", {"player": 100})] * 24)) == {
        "ok": 10,
        "table_limit_reached": 14,
    }
    hedge = rich.bet(1, "bo", {"banker": 500}).ok()["bet"]
    rich.bet(1, "ann", {"player": 500}).ok()
    assert rich.post(f"/bets/{hedge}/cancel").refusal == (409, "table_limit_reached")
    assert rich.bet(1, "bo", {"tie": 126}).refusal == (409, "table_limit_reached")
    rich.bet(1, "bo", {"tie": 125}).ok()
    rich.deal(1)
    totals = rich.settled(1)["totals"]["EUR"]
    assert totals["paid"] - totals["staked"] <= 1000
    assert rich.passes_audit()


def test_a_player_backs_only_one_hand_where_the_table_says_so(rich):
    rich.table(limits={"both_hands": False})
    assert rich.bet(rich.open(), "bo", {"player": 1, "banker": 1}).refusal == (409, "both_hands_backed")
    replies = at_once([lambda spot=spot: rich.bet(1, "ann", {spot: 10}) for spot in ("player", "banker") * 8])
    assert codes(replies) == {"ok": 8, "both_hands_backed": 8}
    placed = rich.get("/tables/t/rounds/1/bets").ok()["bets"]
    for bet in placed:
        rich.post(f"/bets/{bet['bet']}/cancel").ok()
    rich.bet(1, "ann", {"banker" if "player" in placed[0]["wagers"] else "player": 10}).ok()
    assert rich.passes_audit()


def test_a_cancelled_bet_is_refunded_once_frees_its_limit_and_is_not_settled(rich):
    rich.table(limits={"max": 100})
    bet = rich.bet(rich.open(), "ann", {"banker": 100}, key="k").ok()
    replies = at_once([lambda: rich.post(f"/bets/{bet['bet']}/cancel")] * 16)
    assert {(r.status, r.json["status"], r.json["payout"], r.json["balance"]) for r in replies} == {
        (200, "cancelled", 100, 1_000_000)
    }
    assert rich.bet(1, "ann", {"banker": 100}, key="k").ok() == bet
    kept = rich.bet(1, "ann", {"banker": 100}).ok()["bet"]
    rich.deal(1)
    assert rich.settled(1)["totals"]["EUR"]["bets"] == 1
    assert rich.post(f"/bets/{kept}/cancel").refusal == (409, "betting_closed")
    assert rich.post(f"/bets/{bet['bet']}/cancel").ok() == replies[0].json
    assert rich.passes_audit()


def test_a_cancellation_racing_the_deal_is_refunded_or_settled_never_both(rich):
    rich.table()
    for _ in range(5):
        number = rich.open()
        bets = [rich.bet(number, "ann", {"player": 10}).ok()["bet"] for _ in range(12)]
        *replies, _ = at_once(
            [*(lambda b=bet: rich.post(f"/bets/{b}/cancel") for bet in bets), lambda n=number: rich.deal(n)]
        )
        rich.settled(number)
        expected = [{200: "cancelled", 409: "settled"}[reply.status] for reply in replies]
        assert [rich.get(f"/bets/{bet}").ok()["status"] for bet in bets] == expected
    assert rich.passes_audit()
