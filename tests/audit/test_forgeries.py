"""A house that holds the signing key rewrites its log and signs it again."""

import copy

import pytest

from sabot.game.presets import build_rules
from sabot.log.notes import Signer
from tests.support.api import audit
from tests.support.books import a_house
from tests.support.forging import Log
from tests.support.logs import KEY, Play, sign

OTHER = "ab" * 32


def another_card(log):
    data = log.the("card_drawn", round=2)["data"]
    data["card"] = data["card"][0] + ("S" if data["card"][1] != "S" else "H")


def cards_swapped(log):
    first = log.where("card_drawn", round=2)
    log[first]["data"], log[first + 1]["data"] = log[first + 1]["data"], log[first]["data"]


def another_winner(log):
    data = log.the("round_resolved", round=2)["data"]
    data["winner"] = "player" if data["winner"] != "player" else "banker"


def a_cent_more(log):
    log.the("bet_settled", round=2)["data"]["payout"] += 1


def last_card_left_out(log):
    del log[log.where("round_resolved", round=2) - 1]


def one_more_round(log):
    last = log[log.where("shoe_retired", shoe=1) - 1]["data"]["round"]
    opened = log.the("round_opened", round=last)["data"] | {"round": last + 1}
    log.put_new("round_opened", opened, "round_resolved", round=last)


def retired_early(log):
    log.put_after(log.drop("shoe_retired", shoe=1), "round_settled", round=4)
    del log[log.where("shoe_retired") + 1 :]


def over_the_limit_in_two_bets(log):
    data = log.the("bet_placed", round=2)["data"] | {
        "bet": "f" * 32,
        "request": "x:y",
        "wagers": {"banker": 4000},
    }
    log.put_new("bet_placed", data, "bet_placed", round=2)


def a_payout_withheld_while_play_goes_on(log):
    log.drop("bet_settled", round=2)
    log[:] = [event for event in log if event["type"] != "round_settled" or event["data"]["round"] < 2]


def rules_with(**changes):
    return lambda log: log[0]["data"]["rules"].update(changes)


FORGERIES = {
    "a changed card": (another_card, "wrong_card"),
    "a skipped card": (lambda log: log.drop("card_drawn", round=2), "wrong_position"),
    "a repeated card": (lambda log: log.repeat("card_drawn", round=2), "wrong_position"),
    "reordered cards": (cards_swapped, "wrong_position"),
    "a link from outside the chain": (
        lambda log: log.change("card_drawn", {"round": 2}, link=OTHER),
        "wrong_link",
    ),
    "a card to the wrong hand": (
        lambda log: log.change("card_drawn", {"round": 2}, to="banker"),
        "wrong_draw",
    ),
    "a draw left out": (last_card_left_out, "wrong_draw"),
    "a short burn": (lambda log: log.pop(log.where("round_opened") - 1), "wrong_burn"),
    "a burn in mid-shoe": (lambda log: log.change("card_drawn", {"round": 2}, to="burn"), "wrong_burn"),
    "a wrong winner": (another_winner, "wrong_winner"),
    "a wrong salt": (lambda log: log.change("shoe_shuffled", {}, salt=OTHER), "wrong_salt"),
    "a dropped client seed": (lambda log: log.drop("client_seed_added"), "wrong_salt"),
    "a client seed after the shuffle": (
        lambda log: log.put_after(log.the("client_seed_added"), "round_opened"),
        "late_client_seed",
    ),
    "another commitment in a round": (
        lambda log: log.change("round_opened", {"round": 2}, commitment=OTHER),
        "wrong_commitment",
    ),
    "a shoe dealt past its end": (one_more_round, "dealt_past_end"),
    "a reused shoe": (
        lambda log: log.change("shoe_committed", {"shoe": 3}, commitment=log[1]["data"]["commitment"]),
        "shoe_reused",
    ),
    "a shoe cut short": (retired_early, "shoe_cut_short"),
    "a shoe never retired": (lambda log: log.drop("shoe_retired"), "shoe_not_revealed"),
    "a shoe retired without its seed": (
        lambda log: log.change("shoe_retired", {}, seed=None),
        "shoe_not_revealed",
    ),
    "a wrong seed": (lambda log: log.change("shoe_retired", {}, seed=OTHER), "wrong_seed"),
    "other rules in a shoe": (
        lambda log: log.the("shoe_shuffled")["data"]["rules"].update(cut_card=20),
        "wrong_rules",
    ),
    "a rule that nobody knows": (rules_with(jokers=2), "unknown_rule"),
    "a spot that nobody knows": (rules_with(pays={"dragon": {"win": "1:1"}}), "unknown_rule"),
    "a bet after the close": (
        lambda log: log.put_after(log.drop("bet_placed", round=2), "betting_closed", round=2),
        "late_bet",
    ),
    "a bet under the minimum": (
        lambda log: log.change("bet_placed", {"round": 2}, wagers={"tie": 9}),
        "bet_outside_limits",
    ),
    "two bets over the maximum": (over_the_limit_in_two_bets, "bet_outside_limits"),
    "a bet on no spot": (
        lambda log: log.change("bet_placed", {"round": 2}, wagers={"x": 10}),
        "bet_outside_limits",
    ),
    "a bet taken twice": (lambda log: log.repeat("bet_placed", round=2), "bet_repeated"),
    "a void after the close": (
        lambda log: log.put_new(
            "round_voided", {"round": 2, "reason": "x", "by": "y"}, "betting_closed", round=2
        ),
        "late_void",
    ),
    "cards before the close": (lambda log: log.drop("betting_closed", round=2), "misplaced_event"),
    "a wrong payout": (a_cent_more, "wrong_payout"),
    "a void that keeps the stake": (
        lambda log: log.change("bet_settled", {"round": 3}, payout=0),
        "wrong_payout",
    ),
    "a missing payout": (lambda log: log.drop("bet_settled", round=2), "payout_missing"),
    "a round left unsettled": (lambda log: log.drop("round_settled", round=2), "payout_missing"),
    "a payout withheld": (a_payout_withheld_while_play_goes_on, "payout_missing"),
    "a doubled payout": (lambda log: log.repeat("bet_settled", round=2), "payout_doubled"),
    "a payout again later": (
        lambda log: log.put_after(log.the("bet_settled"), "round_settled", round=4),
        "payout_doubled",
    ),
    "a payout to someone else": (
        lambda log: log.change("bet_settled", {"round": 2}, player_id="eve"),
        "payout_without_bet",
    ),
    "a wrong balance": (
        lambda log: log.the("bet_settled", round=2)["ledger"].update(balance=5),
        "wrong_balance",
    ),
    "a stake off the books": (lambda log: log.the("bet_placed", round=2).pop("ledger"), "wrong_balance"),
    "time running backwards": (lambda log: log.the("betting_closed").update(at=1), "time_runs_backwards"),
    "an unknown event": (lambda log: log.put_new("jackpot_won", {}, "round_settled"), "unknown_event"),
    "an unknown field": (lambda log: log.change("bet_placed", {}, boost=2), "malformed_event"),
    "a stake that is a float": (
        lambda log: log.change("bet_placed", {}, wagers={"tie": 10.5}),
        "malformed_event",
    ),
    "no opening": (lambda log: log.pop(0), "misplaced_event"),
}


def test_the_honest_log_passes(played):
    report = audit(KEY, sign(played.events), sign(played.cashier, "cashier"))
    assert report.findings == []
    assert [gap.code for gap in report.unchecked] == ["live_shoe", "streams_not_supplied"]
    assert (report.checked["accounts"], report.checked["rounds_voided"]) == (2, 1)


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_gets_its_finding(played, name):
    forge, code = FORGERIES[name]
    forge(log := Log(copy.deepcopy(played.events)))
    assert code in [finding.code for finding in audit(KEY, sign(log)).findings]


def test_a_finding_says_where_and_how_much(played):
    a_cent_more(log := Log(copy.deepcopy(played.events)))
    event = log.the("bet_settled", round=2)
    (finding,) = (each for each in audit(KEY, sign(log)).findings if each.code == "wrong_payout")
    assert (finding.stream, finding.seq, finding.round) == ("test/casino/1/table/t", event["seq"], 2)
    assert (finding.expected + 1, finding.recorded, finding.at_stake) == (
        *[event["data"]["payout"]] * 2,
        {"EUR": 1},
    )


def test_a_gap_in_the_sequence_is_found(played):
    events = [event | {"seq": event["seq"] + (event["seq"] > 9)} for event in played.events]
    assert [each.code for each in audit(KEY, sign(events, renumber=False)).findings] == ["wrong_sequence"]


def test_a_deposit_that_the_table_s_balances_do_not_show_is_found_in_either_order(played):
    cashier = copy.deepcopy(played.cashier)
    cashier[-1]["data"]["amount"] += 1
    cashier[-1]["ledger"]["balance"] += 1
    exports = [sign(played.events), sign(cashier, "cashier")]
    for order in (exports, exports[::-1]):
        assert [each.code for each in audit(KEY, *order).findings] == ["wrong_request", "wrong_balance"]


def test_an_export_given_twice_is_counted_once(played):
    exports = [
        sign(played.events[:200]),
        sign(played.cashier, "cashier"),
        sign(played.events),
        sign(played.events),
    ]
    report = audit(KEY, *exports)
    assert (report.findings, report.checked["accounts"]) == ([], 2)


def test_an_export_taken_at_any_moment_of_a_round_passes(played):
    for size in range(1, 60):
        assert audit(KEY, sign(played.events[:size])).findings == []


@pytest.mark.parametrize("size", [100, None])
def test_two_histories_of_one_origin_do_not_pass_together(played, size):
    other = Log(copy.deepcopy(played.events))
    other.change("round_voided", {}, reason="another")
    exports = [sign(played.events), sign(other[:size])]
    assert all(audit(KEY, export).passes() for export in exports)
    for order in (exports, exports[::-1]):
        assert {each.code for each in audit(KEY, *order).findings} == {"history_rewritten"}


def test_a_transfer_made_twice_is_found(played):
    again = copy.deepcopy(played.cashier[0])
    again["ledger"] = {"balance": 2 * again["data"]["amount"], "entry": 2}
    assert [each.code for each in audit(KEY, sign([played.cashier[0], again], "cashier")).findings] == [
        "transfer_repeated"
    ]


def test_one_shoe_on_two_tables_is_found(played):
    twin = copy.deepcopy(played.events[:2])
    twin[0]["data"]["table"] = "u"
    assert [each.code for each in audit(KEY, sign(played.events), sign(twin, "table/u")).findings] == [
        "shoe_reused"
    ]


def test_another_casino_s_key_does_not_vouch_for_this_one(played):
    other = Signer("other.casino", b"x" * 32)
    assert [
        each.code for each in audit([KEY, other.verifier_key], sign(played.events, signer=other)).findings
    ] == ["wrong_signer"]


def test_a_missing_entry_and_a_missing_table_are_named(played):
    house = sign(a_house(1), "house")
    report = audit(KEY, sign(played.cashier, "cashier"), house)
    assert "ann EUR lacks 10 of 12" in report.unchecked[1].message
    assert report.unchecked[0].stream == "test/casino/1/table/t"


def test_the_report_says_which_rules_were_played(played):
    odd = Play(
        build_rules({"preset": "ez", "side_bets": ["dragon_7"], "pays": {"player": {"win": "1:2"}}}),
        secret=b"x",
    )
    assert audit(KEY, sign(played.events)).streams[0].rules == ["standard"]
    assert audit(KEY, sign(odd.events)).streams[0].rules == ['ez with dragon_7, but pays.player.win is "1:2"']
