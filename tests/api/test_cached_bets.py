"""A bet that is decided from memory is held to all that has changed since."""

import time

import pytest
from msgspec.structs import replace

from sabot.api.application import create_app
from sabot.app.bets import placing
from sabot.errors import Refusal
from sabot.table.protection import PlayerLimits, Raise
from tests.support.desk import Desk
from tests.support.racing import at_once
from tests.support.waiting import until


@pytest.fixture
def bet(api, stack):
    """Through one process, so that it has seen each caller before."""
    client, keys = create_app(stack.service).test_client(), iter(range(1000))
    api.table()
    api.deposit("ann", 1000)
    api.open()

    def place(credential=api.keys["integrator"], stake=10):
        headers = {"Authorization": f"Bearer {credential}", "Idempotency-Key": str(next(keys))}
        body = {"player_id": "ann", "wagers": {"tie": stake}}
        return client.post("/v1/tables/t/rounds/1/bets", json=body, headers=headers).json.get(
            "code", "placed"
        )

    assert [place(), place()] == ["placed", "placed"]
    return place


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("/players/ann/exclusion", {}, "player_excluded"),
        ("/players/ann/limits", {"currency": "EUR", "stake": {"day": 25}}, "player_limit_reached"),
        ("/play/suspend", {}, "play_suspended"),
        ("/tables/t/rounds/1/deal", {}, "betting_closed"),
    ],
)
def test_a_change_holds_from_the_next_bet(api, bet, path, body, code):
    api.post(path, body).ok()
    assert [bet(), bet()] == [code, code]


@pytest.mark.parametrize("stake", [10, "not a number"])
def test_a_revoked_key_and_its_sessions_are_refused_at_once(api, bet, stake):
    key = api.post("/keys", {"role": "integrator"}).ok()
    session = {"player_id": "ann", "currency": "EUR"}
    token = api.post("/sessions", session, headers={"Authorization": f"Bearer {key['key']}"}).ok()["token"]
    assert [bet(key["key"]), bet(token)] == ["placed", "placed"]
    api.post(f"/keys/{key['key_id']}/revoke").ok()
    assert [bet(key["key"], stake), bet(token, stake)] == ["unauthorized", "unauthorized"]


def test_a_session_that_has_expired_is_refused(api, bet):
    session = api.post("/sessions", {"player_id": "ann", "currency": "EUR", "seconds": 2}).ok()
    assert bet(session["token"]) == "placed"
    until(lambda: time.time() * 1000 > session["expires_at"] + 2)
    assert bet(session["token"]) == "unauthorized"


def test_bets_that_share_an_append_have_their_own_outcomes(desk):
    desk.table()
    desk.deposit("ann", 100)
    desk.bet(desk.open(), "ann", {"tie": 10})

    def attempt(key):
        try:
            return desk.bet(1, "ann", {"tie": 10}, key=key).bet
        except Refusal as refusal:
            return refusal.code

    twins = desk.do(placing.place_batch, [(placing.BetRequest("t", 1, "ann", {"tie": 10}, None), "twin")] * 3)
    outcomes = at_once([lambda n=n: attempt(str(n // 2)) for n in range(24)])
    assert (len(set(twins)), outcomes.count("insufficient_funds"), len(set(outcomes))) == (1, 8, 9)
    assert (desk.balance("ann"), len(desk.events("bet_placed"))) == (0, 10)


def test_a_player_s_limit_counts_the_bets_of_the_same_batch(api, bet):
    api.post("/players/ann/limits", {"currency": "EUR", "stake": {"day": 45}}).ok()
    bets = [{"player_id": "ann", "wagers": {"tie": 10}, "key": f"batch {n}"} for n in range(4)]
    results = api.post("/tables/t/rounds/1/bets/batch", {"bets": bets}).ok()["results"]
    assert [each["status"] for each in results] == [201, 201, 409, 409]


def test_a_revoked_key_of_another_role_learns_nothing(api, bet):
    key = api.post("/keys", {"role": "auditor"}).ok()
    assert bet(key["key"]) == "forbidden"
    api.post(f"/keys/{key['key_id']}/revoke").ok()
    assert bet(key["key"]) == "unauthorized"


def test_a_raise_acts_at_its_time_although_nothing_is_logged_then(api, stack, bet):
    def limit(before, now):
        raised = Raise("EUR", "stake", "month", now + 1500)
        return replace(before, own_limits={"EUR": PlayerLimits(stake={"month": 20})}, raises=(raised,))

    (raised,) = Desk(stack.service, api.name, api.keys).protect("ann", limit).raises
    assert bet() == "player_limit_reached" or time.time() * 1000 >= raised.due_at
    until(lambda: time.time() * 1000 > raised.due_at)
    assert bet() == "placed"
