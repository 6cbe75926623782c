import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from sabot.remote.client import Client
from tests.support.api import standard_payout
from tests.support.waiting import until


def test_after_kill_9_of_everything_each_acknowledged_bet_is_settled_and_old_shoes_take_no_more(own_stack):
    up = own_stack()
    api = up.operator()
    api.table()
    players, acknowledged, sent = [f"p{n}" for n in range(6)], {}, []
    for player in players:
        api.deposit(player, 1_000_000)
    api.open()
    waiting = api.get("/tables/t").ok()["next_shoe"]["commitment"]
    enough = threading.Event()

    def keep_betting(player):
        for key in map(str, itertools.count()):
            sent.append((player, key))
            try:
                reply = api.bet(1, player, {"banker": 100}, key=key)
            except (OSError, HTTPException):
                return
            if reply.status == 201:
                acknowledged[player, key] = reply.json
            if len(acknowledged) >= 150:
                enough.set()

    with ThreadPoolExecutor(len(players)) as pool:
        pool.map(keep_betting, players)
        enough.wait(60)
        up.process.kill()
    up.start()

    winner = api.settled(1)["winner"]
    assert api.bet(1, "p0", {"banker": 100}).refusal == (409, "betting_closed")
    assert api.post("/tables/t/client-seeds", {"seed": "x", "commitment": waiting}).refusal[0] == 409
    retried = {call: api.bet(1, call[0], {"banker": 100}, key=call[1]) for call in sent}
    placed = {call: reply.json for call, reply in retried.items() if reply.status == 201}
    assert len(acknowledged) >= 150
    assert all(placed[call] == answer for call, answer in acknowledged.items())
    assert sorted(event["data"]["bet"] for event in api.events("bet_settled")) == sorted(
        a["bet"] for a in placed.values()
    )
    gain = len(placed) * (standard_payout(winner, "banker", 100) - 100)
    assert sum(map(api.balance, players)) == len(players) * 1_000_000 + gain
    assert api.post("/tables/t/rounds").ok()["shoe"] == 3
    assert api.passes_audit()


def test_with_redis_frozen_or_gone_the_api_answers_503_and_recovers_by_itself(own_stack):
    up = own_stack()
    api, redis, supervisor = up.operator(), up.child("-server"), up.process.family()[0]
    supervisor.suspend()
    for fail in (redis.suspend, redis.kill):
        fail()
        reply = api.deposit("ann", 5, key="k")
        assert (reply.refusal, reply.headers["Retry-After"]) == ((503, "store_unavailable"), "1")
    assert (api.get("//readyz").status, api.get("//healthz").status) == (503, 200)
    supervisor.resume()
    until(Client(up.url).is_ready)
    assert api.deposit("ann", 5, key="k").ok(201) == {"balance": 5}
