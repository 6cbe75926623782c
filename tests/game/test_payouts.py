import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabot.game.coup import Coup
from sabot.game.payouts import Paytable, payout_ceiling
from sabot.game.presets import STANDARD, build_rules
from tests.support.api import standard_payout

COUPS = {
    "player": Coup(("9S", "KH"), ("2S", "3H")),
    "banker": Coup(("2S", "3H"), ("9S", "KH")),
    "tie": Coup(("9S", "KH"), ("4S", "5H")),
}
ALL = {"player": 1000, "banker": 1000, "tie": 1000}


@pytest.mark.parametrize(
    ("winner", "payouts"), [("player", [2000, 0, 0]), ("banker", [0, 1950, 0]), ("tie", [1000, 1000, 9000])]
)
def test_ten_on_each_spot(winner, payouts):
    assert list(Paytable(STANDARD, COUPS[winner]).payouts(ALL).values()) == payouts


def test_a_table_may_pay_nine_on_a_tie():
    rules = build_rules({"pays": {"tie": {"win": "9:1"}}})
    assert Paytable(rules, COUPS["tie"]).payouts({"tie": 1000}) == {"tie": 10_000}


@pytest.mark.parametrize(
    ("stake", "payout"), [(1, 1), (19, 37), (20, 39), (21, 40), (10**12 - 1, 1_949_999_999_998)]
)
def test_commission_is_exact_and_winnings_are_rounded_down(stake, payout):
    assert Paytable(STANDARD, COUPS["banker"]).payouts({"banker": stake}) == {"banker": payout}


def test_a_void_returns_every_stake():
    assert Paytable(STANDARD, None).payouts(ALL) == ALL


@given(
    st.sampled_from(list(COUPS)),
    st.dictionaries(st.sampled_from(list(ALL)), st.integers(1, 10**12), min_size=1),
)
def test_payouts_follow_the_rule_book_and_stay_under_the_ceiling(winner, wagers):
    payouts = Paytable(STANDARD, COUPS[winner]).payouts(wagers)
    assert payouts == {spot: standard_payout(winner, spot, stake) for spot, stake in wagers.items()}
    assert sum(payouts.values()) <= payout_ceiling(STANDARD, wagers)
