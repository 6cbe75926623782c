import random
from statistics import fmean, pstdev

from sabot.game.outcomes import count_results
from sabot.game.payouts import Paytable
from sabot.game.presets import STANDARD
from sabot.lab.drift import Returns
from sabot.table.betting import settle_bet
from sabot.table.events import BetPlaced

COUPS = count_results(STANDARD.drawing, STANDARD.decks)


def deviations(coups, wagers):
    returns, bet = Returns(), BetPlaced("0" * 32, 1, "ann", "EUR", wagers, "")
    for coup in coups:
        paid = [(bet, settle_bet(bet, Paytable(STANDARD, coup)))] * 3
        returns = returns.with_bets(1, paid).with_round_ended(STANDARD, coup)
    return returns.drifts["EUR"].deviations


def dealt(count, seed):
    return random.Random(seed).choices(list(COUPS), list(COUPS.values()), k=count)


def test_honest_play_is_standard_normal_although_wagers_offset_each_other_and_are_rounded():
    found = [deviations(dealt(40, seed), {"banker": 7, "player": 5}) for seed in range(120)]
    assert abs(fmean(found)) < 0.3
    assert 0.8 < pstdev(found) < 1.2


def test_a_table_that_seldom_lets_banker_win_stands_out():
    coups = [coup for n, coup in enumerate(dealt(1000, 1)) if coup.winner != "banker" or n % 2]
    assert deviations(coups, {"banker": 100}) < -5


def test_a_few_rounds_at_long_odds_say_nothing():
    assert deviations(dealt(40, 1), {"tie": 100}) is None
    assert deviations(dealt(200, 1), {"tie": 100}) is not None


def test_one_large_win_at_long_odds_gives_no_figure_to_alert_on():
    returns, tie = Returns(), next(coup for coup in COUPS if coup.winner == "tie")
    for coup, stake in [*((each, 100) for each in dealt(200, 1)), (tie, 50_000)]:
        bet = BetPlaced("0" * 32, 1, "ann", "EUR", {"tie": stake}, "")
        paid = [(bet, settle_bet(bet, Paytable(STANDARD, coup)))]
        returns = returns.with_bets(1, paid).with_round_ended(STANDARD, coup)
    assert returns.drifts["EUR"].deviations is None
