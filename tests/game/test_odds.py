from fractions import Fraction

import pytest

from sabot.errors import Refusal
from sabot.game.exposure import worst_cases
from sabot.game.odds import exact_odds, require_acknowledged
from sabot.game.outcomes import count_pairs, distinct_coups, pairs_of, result_of
from sabot.game.payouts import Paytable
from sabot.game.presets import SIDE_BETS, build_rules
from sabot.game.simulation import play_shoe

ALL_SPOTS = build_rules({"side_bets": list(SIDE_BETS)})
NO_BOTH_HANDS = {"pays": {"perfect_pair": {"both_hands": None}}}
TIE_EDGES = "12.45 11.42 9.54 10.52 12.14 11.87 11.50 6.39 11.07 10.63"
EDGES = [
    ("player", {}, "1.2351"),
    ("player", {"preset": "ties-lose"}, "10.7507"),
    ("player", {"preset": "short-tableau"}, "-1.2680"),
    ("player", {"ties": "naturals-returned"}, "8.9636"),
    ("banker", {}, "1.0579"),
    ("banker", {"preset": "ties-lose"}, "10.5735"),
    ("banker", {"preset": "no-commission"}, "1.4581"),
    ("banker", {"preset": "ez"}, "1.0183"),
    ("banker", {"ties": "naturals-returned"}, "8.7864"),
    ("tie", {}, "14.3596"),
    ("tie", {"pays": {"tie": {"win": "9:1"}}}, "4.8440"),
    ("player_pair", {}, "10.3614"),
    ("banker_pair", {}, "10.3614"),
    ("either_pair", {}, "13.7099"),
    ("perfect_pair", {}, "8.0470"),
    ("perfect_pair", NO_BOTH_HANDS, "13.0294"),
    ("dragon_7", {}, "7.6113"),
    ("panda_8", {}, "10.1876"),
    ("player_bonus", {}, "2.6517"),
    ("banker_bonus", {}, "9.3731"),
    ("small", {}, "5.2829"),
    ("big", {}, "4.3457"),
    ("lucky_6", {}, "16.6836"),
    ("super_6", {}, "13.8181"),
    *((f"tie_{total}", {}, edge) for total, edge in enumerate(TIE_EDGES.split())),
]


@pytest.mark.parametrize(
    ("settings", "everything", "banker", "player", "tie"),
    [
        ({}, 4_998_398_275_503_360, 2_292_252_566_437_888, 2_230_518_282_592_256, 475_627_426_473_216),
        ({"decks": 6}, 878_869_206_895_680, 403_095_751_234_560, 392_220_492_728_832, 83_552_962_932_288),
        (
            {"preset": "short-tableau"},
            4_998_398_275_503_360,
            2_240_195_214_913_536,
            2_303_575_975_141_376,
            454_627_085_448_448,
        ),
    ],
)
def test_the_counts_digit_for_digit(settings, everything, banker, player, tie):
    odds = exact_odds(build_rules(settings))
    assert (odds.sequences, odds.counts) == (everything, {"banker": banker, "player": player, "tie": tie})
    assert count_pairs(settings.get("decks", 8)).total() == everything


@pytest.mark.parametrize(("spot", "settings", "edge"), EDGES, ids=str)
def test_each_house_edge(spot, settings, edge):
    odds = exact_odds(build_rules(settings | {"side_bets": list(SIDE_BETS)})).spots[spot]
    assert f"{float(odds.house_edge * 100):.{len(edge.partition('.')[2])}f}" == edge
    assert sum(odds.gains.values()) == 1


def test_the_standard_deviation_of_a_wager_with_two_outcomes():
    chance = Fraction(31, 415)
    assert exact_odds(ALL_SPOTS).spots["player_pair"].standard_deviation == pytest.approx(
        12 * float(chance * (1 - chance)) ** 0.5
    )


def test_one_wrong_cell_of_the_drawing_table_changes_the_counts():
    rules = build_rules({"drawing": {"banker_if_player_drew": {"3": list(range(10))}}})
    assert exact_odds(rules).counts != exact_odds(ALL_SPOTS).counts


def test_an_edge_for_the_player_or_a_poor_return_must_be_acknowledged():
    rules = build_rules({"preset": "short-tableau", "pays": {"tie": {"win": "7:1"}}})
    with pytest.raises(Refusal, match=r"player favours the player by 1\.2680%; tie returns only 72\.7"):
        require_acknowledged(rules, ["player"])
    assert require_acknowledged(rules, ["player", "banker", "tie"]) == ("player", "tie")
    assert require_acknowledged(ALL_SPOTS, []) == ()


def test_real_coups_pay_as_their_kind_does_and_never_more_than_a_worst_case():
    kinds = {(result_of(coup), pairs_of(coup)): coup for coup in distinct_coups(ALL_SPOTS.drawing)}
    wagers = dict.fromkeys(ALL_SPOTS.pays, 100)
    worst = [case.payouts(wagers) for case in worst_cases(ALL_SPOTS)]
    for coup in (coup for n in range(25) for coup in play_shoe(ALL_SPOTS, bytes([n]) * 32, bytes(32))):
        paid = Paytable(ALL_SPOTS, coup).payouts(wagers)
        assert paid == Paytable(ALL_SPOTS, kinds[result_of(coup), pairs_of(coup)]).payouts(wagers)
        assert any(all(case[spot] >= paid[spot] for spot in wagers) for case in worst)


def test_a_worst_case_is_one_that_can_happen():
    # A pair makes an even total, so it never comes with a natural 9.
    rules = build_rules({"side_bets": ["player_pair", "tie_9", "small"]})
    wagers = {"player_pair": 100, "tie_9": 100, "small": 100}
    assert max(sum(case.payouts(wagers).values()) for case in worst_cases(rules)) == 1200 + 8100
