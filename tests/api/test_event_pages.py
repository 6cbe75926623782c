import json
from itertools import pairwise

import pytest

from sabot.app.history import exports
from sabot.table.events import RoundOpened
from tests.support.casino import SHORT_SHOES


def pages(api, query):
    after = 0
    while after is not None:
        page = api.get(f"/tables/t/events?{query}&after={after}").ok()
        yield page["events"]
        after = page["next"]


@pytest.mark.parametrize("order", ["oldest", "newest"])
@pytest.mark.parametrize("types", ["", "round_opened,bet_placed", "table_closed"])
def test_pages_hold_each_event_of_the_chosen_types_once_and_in_order(api, order, types):
    api.table()
    api.deposit("ann", 100).ok()
    for _ in range(2):
        api.bet(number := api.open(), "ann", {"tie": 1}).ok()
        api.post(f"/tables/t/rounds/{number}/deal?wait=settled").ok()
    wanted = [each for each in api.events() if not types or each["type"] in types.split(",")]
    found = list(pages(api, f"limit=3&order={order}" + f"&type={types}" * bool(types)))
    assert [each for page in found for each in page] == (wanted if order == "oldest" else wanted[::-1])
    assert all(len(page) == 3 for page in found[:-1])


def test_a_type_that_the_stream_cannot_hold_is_refused(api):
    reply = api.get("/cashier/events?type=money_deposited,bet_placed")
    assert reply.refusal == (422, "invalid_request")
    assert "no 'bet_placed'" in reply.json["detail"]
    assert api.get("/cashier/events?order=newest").ok() == {"events": [], "next": None}


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_search_stops_at_its_bound_and_goes_on_through_the_archive(archived, monkeypatch, newest_first):
    archived.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        archived.deposit(player, 10**6, key=player)
    archived.play(60)
    assert archived.archive() >= 256
    monkeypatch.setattr(exports, "MAX_SCANNED", 100)
    found, cursors = [], [0]
    while cursors[-1] is not None:
        lines, after = archived.do(
            exports.read_events, "table/t", cursors[-1], 50, [RoundOpened], newest_first
        )
        found += [json.loads(line)["data"]["round"] for line in lines]
        cursors.append(after)
    assert found == sorted(range(1, 61), reverse=newest_first)
    assert {abs(one - other) for one, other in pairwise(cursors[1:-1])} == {100}
