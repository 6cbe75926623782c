import dataclasses

import pytest

from sabot.errors import Refusal
from sabot.game.presets import build_rules
from sabot.table import commands
from sabot.table.duties import next_duty
from tests.support.logs import Play


def types(events):
    return [event.type for event in events]


def test_no_link_is_sent_with_the_shuffle_or_the_close():
    play = Play()
    assert types(commands.shuffle_if_needed(play.table, play.dealer, list)) == [
        "shoe_shuffled",
        "shoe_committed",
    ]
    play.open()
    assert types(commands.close_betting(play.table, 1)) == ["betting_closed"]


def test_an_open_round_owes_nothing():
    play = Play()
    play.open()
    assert next_duty(play.table, play.dealer, restarted=False, now=0) == []


def test_without_a_burn_the_first_coup_starts_at_the_first_card():
    play = Play(build_rules({"burn": False}))
    play.open()
    assert play.events[-1]["data"]["position"] == 1


def test_a_void_uses_no_card():
    play = Play()
    play.open()
    play.void()
    play.open()
    first, second = (event["data"] for event in play.events if event["type"] == "round_opened")
    assert first["position"] == second["position"]


def test_a_closed_round_cannot_be_voided():
    play = Play()
    play.open()
    play.apply(commands.close_betting(play.table, 1))
    with pytest.raises(Refusal, match="has closed"):
        commands.void_round(play.table, 1, "too late", "key")


@pytest.mark.parametrize("cut_card", [14, 60])
def test_the_first_coup_that_starts_at_or_past_the_cut_card_is_the_last(cut_card):
    play, left = Play(build_rules({"decks": 6, "cut_card": cut_card})), []
    while not left or play.table.live_shoe:
        play.open()
        left.append(play.table.live.left)
        play.deal()
    assert left[-1] <= cut_card < left[-2]


def test_after_a_restart_the_round_is_closed_and_dealt_and_both_shoes_are_retired():
    play, steps = Play(), []
    play.open()
    while not steps or "shoe_committed" not in steps[-1]:
        steps.append(types(play.apply(next_duty(play.table, play.dealer, restarted=True, now=0))))
    assert [step[-1] for step in steps] == [
        "betting_closed",
        "round_resolved",
        "shoe_retired",
        "shoe_committed",
    ]
    assert [event["data"]["shoe"] for event in play.events if event["type"] == "shoe_retired"] == [1, 2]


def test_a_seed_depends_on_secret_stream_shoe_and_nonce():
    dealer = Play().dealer
    others = [{"stream": "x"}, {"nonce": "x"}, {"master_secrets": {"secret": b"x"}}]
    shoes = [
        dealer.commit(1, 8),
        dealer.commit(2, 8),
        *(dataclasses.replace(dealer, **o).commit(1, 8) for o in others),
    ]
    assert len({shoe.commitment for shoe in shoes}) == 5


def test_a_secret_that_is_only_missing_is_not_treated_as_lost():
    play = Play()
    stranger = dataclasses.replace(play.dealer, master_secrets={"other": bytes(32)})
    with pytest.raises(Refusal, match="lacks master secret"):
        next_duty(play.table, stranger, restarted=True, now=0)
