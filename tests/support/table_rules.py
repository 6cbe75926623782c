"""Logs that an honest server could not have written, each with the findings that both verifiers must give."""

import copy
from functools import cache

from sabot.audit.report import OVERDUE_MS
from sabot.game.presets import build_rules
from sabot.table import administration
from tests.support.forging import Log
from tests.support.logs import Play

NO_BURN = build_rules({"burn": False})


@cache
def _honest():
    play = Play(NO_BURN, betting_seconds=10)
    play.deposit("ann", 10_000)
    for number in (1, 2):
        play.open()
        play.bet("ann", {"banker": 100})
        play.deal() if number == 1 else play.void()
    play.apply(administration.close(play.table, "key", None))
    play.duties()
    return play.events


def forged(name):
    FORGERIES[name][0](log := Log(copy.deepcopy(_honest())))
    return log


def _silent_after(kind, **where):
    """The table stops there, and the house signs a time two days later."""

    def forge(log):
        del log[log.where(kind, **where) + 1 :]
        seed = {"shoe": 2, "seed_hash": "0" * 64}
        log.append({"type": "client_seed_added", "data": seed, "at": log[-1]["at"] + 2 * OVERDUE_MS})

    return forge


def _reuse_id(log):
    for kind in ("bet_placed", "bet_settled"):
        log.change(kind, {"round": 2}, bet=log.the("bet_placed")["data"]["bet"])


def _swap_side(log):
    log.change("bet_placed", {"round": 2}, wagers={"player": 100})
    log.change("bet_settled", {"round": 2}, payouts={"player": 100})


def _opened_with(pays, **members):
    def forge(log):
        del log[2:]
        log[0]["data"]["rules"]["pays"] |= pays
        log[0]["data"] |= members

    return forge


def _same_rules_again(log):
    del log[2:]
    log.put_new(
        "rules_changed", {"rules": log[0]["data"]["rules"], "limits": {}, "by": "key"}, "shoe_committed"
    )


def _too_many_seeds(log):
    log[2:] = [log[1] | {"type": "client_seed_added", "data": {"shoe": 1, "seed_hash": "0" * 64}}] * 1001


def _put(kind, data, after):
    return lambda log: log.put_new(kind, data, after)


def _paused_shuffle(log):
    log.put_new("table_resumed", {"by": "key"}, "shoe_shuffled")
    log.put_new("table_paused", {"by": "key"}, "shoe_committed")


RIGGED = {"player": {"win": "1:100"}}
FORGERIES = {
    "nothing": (lambda _: None, set()),
    "closed and never dealt": (_silent_after("betting_closed"), {"round_overdue"}),
    "open past its deadline": (_silent_after("bet_placed"), {"round_overdue"}),
    "paid and never reported settled": (_silent_after("bet_settled"), {"round_overdue"}),
    "voided and never paid back": (_silent_after("round_voided"), {"payout_missing"}),
    "an id used again": (_reuse_id, {"bet_repeated"}),
    "a side swapped": (_swap_side, {"wrong_request"}),
    "a rigged pay table": (_opened_with(RIGGED), {"wrong_setting"}),
    "the same, acknowledged": (_opened_with(RIGGED, acknowledged=["player"]), set()),
    "a pair that favours the player": (_opened_with({"player_pair": {"win": "13:1"}}), {"wrong_setting"}),
    "a pair that just does not": (_opened_with({"player_pair": {"win": "123:10"}}), set()),
    "odds above the most": (_opened_with({"tie": {"win": "1001:1"}}), {"unknown_rule"}),
    "limits that leave no stake": (_opened_with({}, limits={"min": 9, "max_loss": 71}), {"unknown_rule"}),
    "a sandbox with other cards": (_opened_with({}, sandbox_seed="s"), {"wrong_commitment"}),
    "a timed table with no pause": (lambda log: log[0]["data"].pop("pause_seconds"), {"wrong_setting"}),
    "a change that changes nothing": (_same_rules_again, {"wrong_setting"}),
    "too many client seeds": (_too_many_seeds, {"late_client_seed"}),
    "a shuffle while paused": (_paused_shuffle, {"misplaced_event"}),
    "resumed without a pause": (_put("table_resumed", {"by": "key"}, "round_settled"), {"misplaced_event"}),
    "a seed after closing": (
        _put("client_seed_added", {"shoe": 2, "seed_hash": "0" * 64}, "table_closed"),
        {"misplaced_event"},
    ),
    "a lost secret that gives a seed": (
        lambda log: log.change("shoe_retired", {}, reason="secret_lost"),
        {"shoe_cut_short"},
    ),
}


def cancelling(is_cancelled, rounds=24):
    """A table on which `is_cancelled(round, spot, winner)` picks the bets to cancel, and what they would have paid."""
    dry, play, due = Play(NO_BURN), Play(NO_BURN), 0
    play.deposit("ann", 10**7)
    for number in range(rounds):
        dry.open()
        winner = dry.deal().winner
        play.open()
        for spot, stake, pays in (("player", 100, 200), ("banker", 2000, 3900), ("tie", 10, 90)):
            play.bet("ann", {spot: stake})
            if is_cancelled(number, spot, winner):
                play.cancel()
                due += pays if spot == winner else stake * (winner == "tie")
        play.deal()
    return play.events, due
