"""Mistakes that other baccarat engines have shipped."""

import re

import pytest

from sabot.game.drawing import OutOfCards, play_coup
from sabot.game.notation import parse_cards
from sabot.game.payouts import Paytable
from sabot.game.presets import SIDE_BETS, build_rules
from sabot.game.roads import draw_roads
from sabot.game.simulation import play_shoe

RULES = build_rules({"side_bets": list(SIDE_BETS)})


def deal(text):
    return play_coup(RULES.drawing, parse_cards(text))


def pays(text, spot, stake=100, rules=RULES):
    return Paytable(rules, deal(text)).payouts({spot: stake})[spot]


@pytest.mark.parametrize("court", ["TS", "JS", "QS", "KS"])
def test_a_court_card_is_a_third_card_of_zero_not_ten(court):
    assert len(deal(f"2S 3H 2D KC {court} 5C").banker) == 3
    assert len(deal(f"2S 4H 2D KC {court} 5C").banker) == 2


def test_banker_looks_at_player_s_third_card_not_at_its_own_or_at_player_s_total():
    assert len(deal("2S 6H 3D KC AS 6C").banker) == 2
    assert len(deal("2S 6H 3D KC 6S AC").banker) == 3


def test_a_three_card_nine_is_no_natural():
    assert len(deal("2S AH 3D KC 4S 2C").banker) == 3
    assert pays("2S AH 3D KC 4S 2C", "player_bonus") == 500


def test_a_pair_is_one_rank_in_the_first_two_cards():
    assert pays("KS 9H TD KC", "player_pair") == 0
    assert pays("2S 7H 3D KC 3S", "player_pair") == 0
    assert pays("KS 9H KD KC", "player_pair") == 1200


def test_commission_is_not_worked_out_in_floats():
    for stake in (*range(20, 2000, 20), 10**12 - 20):
        assert pays("2S 9H 3D KC", "banker", stake) * 100 == stake * 195


def test_a_tie_costs_the_banker_bet_only_where_the_rules_say_so():
    natural, drawn = "9S 9H KD KC", "7S 7H KD KC"
    for ties, payouts in {"returned": [100, 100], "naturals-returned": [100, 0], "lost": [0, 0]}.items():
        assert [pays(tie, "banker", rules=build_rules({"ties": ties})) for tie in (natural, drawn)] == payouts


def test_a_shoe_is_never_refilled_in_mid_coup():
    with pytest.raises(OutOfCards):
        deal("2S 2H 2D 2C")
    for seed in range(30):
        assert (
            sum(coup.size for coup in play_shoe(build_rules({"burn": False}), bytes([seed]) * 32, b""))
            <= 416 - 3
        )


def test_a_change_of_winner_after_a_tie_starts_a_new_column():
    cells = draw_roads(["banker", "tie", "player", "tie", "player"]).big_road.cells
    assert [(cell.column, cell.row) for cell in cells] == [(0, 0), (1, 0), (1, 1)]


def test_the_derived_roads_have_their_first_marks():
    assert draw_roads(["banker", "player", "player"]).big_eye.marks == "B"
    assert draw_roads(["banker", "player", "banker"]).big_eye.marks == "R"
    assert draw_roads(["banker", "player"]).big_eye.marks == ""


def test_no_undealt_card_reaches_a_client(api):
    api.table()
    api.deal(api.open())
    api.open()
    dealt = {event["data"]["card"] for event in api.events("card_drawn")}
    for path in ("", "/rounds", "/rounds/2", "/roads", "/events", "/export"):
        assert set(re.findall(r'"([A2-9TJQK][SHDC])"', api.get(f"/tables/t{path}").content.decode())) <= dealt
    assert len(api.events("card_drawn")) == api.get("/tables/t/rounds/2").ok()["position"] - 1
