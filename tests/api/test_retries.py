import pytest

REUSED = (422, "idempotency_key_reused")


@pytest.fixture
def ready(api):
    api.table()
    api.deposit("ann", 1000, key="in")
    api.open()
    return api


def test_a_bet_s_first_answer_comes_again_whatever_has_happened_since(ready):
    first = ready.bet(1, "ann", {"tie": 400, "player": 600}, key="k")
    assert ready.bet(1, "ann", {"player": 600, "tie": 400}, key="k")[::2] == first[::2]
    ready.deal(1)
    ready.settled(1)
    ready.open()
    assert ready.bet(1, "ann", {"tie": 400, "player": 600}, key="k")[::2] == first[::2]
    assert len(ready.events("bet_placed")) == 1


def test_a_money_key_goes_with_one_request_on_any_route(ready):
    ready.table("u")
    ready.open("u")
    ready.bet(1, "ann", {"tie": 1}, key="k").ok()
    assert ready.bet(1, "ann", {"tie": 2}, key="k").refusal == REUSED
    assert ready.bet(2, "ann", {"tie": 1}, key="k").refusal == REUSED
    assert ready.bet(1, "ann", {"tie": 1}, table="u", key="k").refusal == REUSED
    assert ready.deposit("ann", 1, key="k").refusal == REUSED
    assert (
        ready.post("/players/ann/withdrawals", {"currency": "EUR", "amount": 1000}, key="in").refusal
        == REUSED
    )
    assert ready.deposit("ann", 1000, key="in").ok(201) == {"balance": 1000}
    assert ready.balance("ann") == 999


def test_a_money_key_belongs_to_its_player_and_operator(ready, stack):
    assert ready.deposit("bo", 5, key="in").ok() == {"balance": 5}
    assert stack.operator().deposit("ann", 7, key="in").ok() == {"balance": 7}


def test_a_refusal_is_not_remembered(ready):
    assert ready.bet(1, "ann", {"tie": 1001}, key="k").refusal == (409, "insufficient_funds")
    ready.deposit("ann", 1)
    assert ready.bet(1, "ann", {"tie": 1001}, key="k").ok(201)["balance"] == 0


def test_other_posts_honour_a_key(api):
    calls = [
        ("/tables", {"id": "t", "currency": "EUR"}),
        ("/tables/t/client-seeds", {"seed": "x"}),
        ("/tables/t/rounds", None),
    ]
    first = [api.post(path, body, key=path).ok(201) for path, body in calls]
    api.post("/tables/t/rounds/1/deal", key="deal").ok()
    api.settled(1)
    before = api.events()
    assert [api.post(path, body, key=path).ok(201) for path, body in calls] == first
    assert api.events() == before
    assert api.post("/tables", {"id": "u", "currency": "EUR"}, key="/tables").refusal == REUSED
    api.open()
    assert api.post("/tables/t/rounds/2/deal", key="deal").refusal == REUSED
    assert api.get("/tables/t/rounds/2").ok()["status"] == "open"
