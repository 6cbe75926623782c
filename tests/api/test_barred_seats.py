"""An excluded or suspended player has no seat, and cannot hold the shoe or deal."""

from functools import partial

import pytest
from msgspec.structs import replace

from sabot.app.operators.protection import change_protection
from sabot.app.tables.seats import change_seating
from sabot.app.tables.tables import read_table
from sabot.errors import Refusal
from sabot.table import seats


def suspend_only(desk, player):
    """What is stored if the process dies before it frees the seat."""
    desk.do(change_protection, player, lambda it, _: replace(it, suspended=True), None, None)


@pytest.mark.parametrize(
    ("verb", "code"), [("exclusion", "player_excluded"), ("suspend", "player_suspended")]
)
def test_barring_a_player_frees_the_seat_and_refuses_another(api, verb, code):
    api.table(seats=3)
    ann, as_ann = api.session("ann"), {"player_id": "ann"}
    for player in ("ann", "bo"):
        api.post("/tables/t/sit", {"player_id": player}).ok()
    api.open()
    api.post(f"/players/ann/{verb}").ok()
    assert [(each["type"], each["data"]["player_id"]) for each in api.events()[-2:]] == [
        ("player_left", "ann"),
        ("shoe_passed", "bo"),
    ]
    for client in (ann, api):
        for path in ("sit", "pass", "rounds/1/deal"):
            assert client.post(f"/tables/t/{path}", as_ann).json["code"] == code
    ann.post("/tables/t/leave", as_ann).ok()
    api.post("/tables/t/rounds/1/deal", {"player_id": "bo"}).ok()
    api.settled(1)
    assert api.passes_audit()


def test_a_seat_that_was_left_taken_is_freed_by_the_next_command_or_read(desk):
    for table in ("t", "u"):
        desk.table(table, seats=3)
        for player in ("ann", "bo", "cy"):
            desk.do(change_seating, table, partial(seats.sit, player_id=player, seat=None), None)
    suspend_only(desk, "ann")
    suspend_only(desk, "bo")
    desk.open()
    assert [each.player_id for each in desk.events("shoe_passed")] == ["ann", "cy"]
    assert desk.do(read_table, "u").table.seating == seats.Seating(3, {3: "cy"}, 3)
    assert desk.findings() == []


def test_a_suspension_between_the_decision_and_the_append_refuses_the_seat(desk):
    desk.table(seats=3)

    def sit(seating):
        suspend_only(desk, "ann")
        return seats.sit(seating, "ann", None)

    with pytest.raises(Refusal, match="suspended"):
        desk.do(change_seating, "t", sit, None, "ann")
    assert desk.events("player_seated") == []
