from collections import Counter

from tests.support.racing import at_once


def act(api, verb, player, **more):
    return api.post(f"/tables/t/{verb}", {"player_id": player, **more})


def holder(api):
    return next(
        (seat["player_id"] for seat in api.get("/tables/t").ok()["seats"] if seat["holds_shoe"]), None
    )


def test_fourteen_sit_and_the_fifteenth_is_refused(api):
    api.table(seats=14)
    replies = at_once([lambda n=n: act(api, "sit", f"p{n}") for n in range(20)])
    assert Counter(reply.json.get("code") for reply in replies) == {None: 14, "table_full": 6}
    assert "all 14 seats are taken" in act(api, "sit", "late").json["detail"]
    assert api.passes_audit()


def test_only_seated_players_bet_and_their_bets_stand_when_they_leave(api):
    api.table(seats=3)
    api.deposit("ann", 100)
    assert api.bet(api.open(), "ann", {"tie": 1}).refusal == (409, "not_seated")
    assert act(api, "sit", "ann", seat=2).ok() == act(api, "sit", "ann").ok()
    assert act(api, "sit", "ann", seat=3).refusal == (409, "already_seated")
    assert act(api, "sit", "bo", seat=2).refusal == (409, "seat_taken")
    assert act(api, "sit", "bo", seat=4).refusal == (422, "invalid_request")
    api.bet(1, "ann", {"tie": 1}).ok()
    act(api, "leave", "ann").ok()
    assert (api.bet(1, "ann", {"tie": 1}).refusal, holder(api)) == ((409, "not_seated"), None)
    api.deal(1)
    assert api.settled(1)["totals"]["EUR"]["bets"] == 1
    assert api.passes_audit()


def test_the_shoe_stays_until_player_wins_or_its_holder_passes_or_leaves(api):
    api.table(seats=9)
    for player, seat in (("ann", 5), ("bo", 9), ("cy", 1)):
        act(api, "sit", player, seat=seat).ok()
    following, holding = {"ann": "bo", "bo": "cy", "cy": "ann"}, "ann"
    for _ in range(15):
        deal = f"rounds/{api.open()}/deal"
        assert act(api, deal, following[holding]).refusal == (409, "not_shoe_holder")
        holding = following[holding] if act(api, deal, holding).ok()["winner"] == "player" else holding
        assert holder(api) == holding
    assert act(api, "pass", following[holding]).refusal == (409, "not_shoe_holder")
    for verb in ("pass", "leave"):
        act(api, verb, holding).ok()
        holding = following[holding]
        assert holder(api) == holding
    assert api.passes_audit()


def test_an_online_table_has_no_seats(api):
    assert api.table()["seats"] is None
    assert act(api, "sit", "ann").refusal == (409, "table_has_no_seats")
