"""Real RQ workers, on a stack that starts none of its own."""

from sabot.app.tables import tables
from sabot.store.keyspace import PLAY_QUEUE, Keys
from sabot_workers.queues import Worker, open_queue
from tests.support.api import standard_payout
from tests.support.desk import Desk
from tests.support.waiting import until


def large_round(desk, bets):
    """Returns what it adds to the player's balance once it is settled."""
    number = desk.open()
    for _ in range(bets):
        desk.bet(number, "ann", {"banker": 101, "player": 30})
    winner = desk.deal(number).winner
    return bets * (standard_payout(winner, "banker", 101) + standard_payout(winner, "player", 30) - 131)


def is_settled(desk):
    return desk.do(tables.read_table, "t").round.status == "settled"


def wipe_queue(up):
    if keys := up.redis.keys("rq:*"):
        up.redis.delete(*keys)
    return keys


def test_the_api_shows_the_cards_but_never_settles(up):
    api = up.operator()
    api.table()
    api.deposit("ann", 100)
    api.bet(api.open(), "ann", {"player": 50, "banker": 50}).ok()
    dealt = api.post("/tables/t/rounds/1/deal?wait=settled").ok()
    assert (dealt["status"], api.balance("ann")) == ("resolved", 0)
    assert len(dealt["banker"]["cards"]) >= 2
    assert api.get("/tables/t/rounds/1").ok() == dealt
    up.hire()
    assert api.settled(1)["player"] == dealt["player"]
    assert api.balance("ann") >= 97


def test_killing_a_worker_in_mid_settlement_and_wiping_the_queue_changes_no_balance(up):
    desk, expected, caught = Desk(up.service), 10**9, False
    desk.table()
    desk.deposit("ann", expected)
    stream = Keys(desk.operator).stream("table/t")
    while not caught:
        expected += large_round(desk, 1500)
        last = up.redis.xrevrange(stream, count=1)[0][0]
        worker = up.hire()
        until(lambda last=last: up.redis.xread({stream: last}, count=1, block=1000), every=0)
        worker.popen.kill()
        worker.popen.wait()
        caught = len(desk.events("bet_settled")) % 1500 != 0
    assert wipe_queue(up)
    up.hire()
    until(lambda: is_settled(desk))
    assert (desk.balance("ann"), desk.findings()) == (expected, [])


def test_workers_go_on_while_the_queue_is_wiped_under_them(up):
    desk, expected = Desk(up.service), 10**9
    desk.table()
    desk.deposit("ann", expected)
    up.hire(), up.hire()
    jobs_wiped = 0
    while jobs_wiped < 3:
        expected += large_round(desk, 50)
        until(lambda: up.redis.keys("rq:job:*") or is_settled(desk), every=0)
        jobs_wiped += any(key.startswith(b"rq:job:") for key in wipe_queue(up))
    until(lambda: is_settled(desk))
    assert (desk.balance("ann"), desk.findings()) == (expected, [])


def test_one_broken_table_holds_up_no_other(up):
    api = up.operator()
    for table in ("a-broken", "t"):
        api.table(table)
        api.deal(api.open(table), table)
    up.redis.hset(Keys(api.name).table("a-broken"), "state", "rubbish")
    up.hire()
    assert api.settled(1)["status"] == "settled"


def test_the_wait_for_a_job_times_out_soon_if_the_queue_falls_silent(deployed):
    worker = Worker(open_queue(PLAY_QUEUE, deployed))
    timeout = worker.connection.connection_pool.connection_kwargs["socket_timeout"]
    assert worker.dequeue_timeout < timeout <= 5
