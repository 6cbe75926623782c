"""Forgeries at a timed, seated table whose rules change."""

import copy

import pytest

from sabot.game.presets import build_rules
from sabot.table import administration, seats
from sabot.table.limits import Limits
from tests.support.api import audit
from tests.support.forging import Log
from tests.support.logs import KEY, Play, sign


@pytest.fixture(scope="module")
def events():
    rules = build_rules({"side_bets": ["big"], "last_coups": {"big": 1}})
    play = Play(rules, Limits(max_loss=1000, both_hands=False), betting_seconds=10, seats=4)
    for player in ("ann", "bo"):
        play.deposit(player, 100_000)
        play.apply(seats.sit(play.table.seating, player, None))
    for number in range(1, 9):
        play.open()
        play.bet("ann", {"banker": 100})
        play.bet("bo", {"player": 100})
        play.cancel()
        play.void() if number == 4 else play.deal()
        for command in (administration.pause, administration.resume) * (number == 2):
            play.apply(command(play.table, "key", None))
    play.apply(administration.change_rules(play.table, build_rules({"decks": 6}), Limits(), (), "key"))
    play.duties()
    play.apply(administration.close(play.table, "key", None))
    play.duties()
    return play.events


def at_the_deadline(kind):
    def forge(log):
        event = log.the(kind)
        event["at"] = log.the("round_opened", round=event["data"]["round"])["data"]["closes_at"]

    return forge


def wagers(**stakes):
    return lambda log: log.change("bet_placed", {"round": 2}, wagers=stakes)


FORGERIES = {
    "a bet at the deadline": (at_the_deadline("bet_placed"), "late_bet"),
    "a cancellation at the deadline": (at_the_deadline("bet_cancelled"), "late_cancellation"),
    "a void at the deadline": (at_the_deadline("round_voided"), "late_void"),
    "a deadline moved": (lambda log: log.change("round_opened", {}, closes_at=2 * 10**12), "wrong_deadline"),
    "betting cut short": (
        lambda log: log.the("betting_closed").update(at=log.the("bet_cancelled")["at"]),
        "wrong_deadline",
    ),
    "no deadline": (lambda log: log.the("round_opened")["data"].pop("closes_at"), "wrong_deadline"),
    "a short refund": (lambda log: log.change("bet_cancelled", {}, refund=99), "wrong_payout"),
    "a refund twice": (lambda log: log.repeat("bet_cancelled"), "payout_doubled"),
    "a closed side bet": (wagers(big=100), "bet_outside_limits"),
    "both hands": (wagers(player=50, banker=50), "bet_outside_limits"),
    "a loss over the cap": (wagers(tie=200), "bet_outside_limits"),
    "a bet without a seat": (lambda log: log.drop("player_seated", player_id="bo"), "wrong_seating"),
    "two in one seat": (
        lambda log: log.change("player_seated", {"player_id": "bo"}, seat=1),
        "wrong_seating",
    ),
    "a shoe that stays": (lambda log: log.drop("shoe_passed", reason="player_won"), "wrong_seating"),
    "a deal by another hand": (lambda log: log.change("betting_closed", {}, seat=2), "wrong_seating"),
    "a round while paused": (lambda log: log.drop("table_resumed"), "misplaced_event"),
    "a shoe dropped for no change": (lambda log: log.drop("rules_changed"), "shoe_cut_short"),
    "a shoe dropped for no closing": (lambda log: log.drop("table_closed"), "shoe_cut_short"),
}


def test_the_honest_log_passes(events):
    assert audit(KEY, sign(events)).findings == []


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_gets_its_finding(events, name):
    forge, code = FORGERIES[name]
    forge(log := Log(copy.deepcopy(events)))
    assert code in [finding.code for finding in audit(KEY, sign(log)).findings]
