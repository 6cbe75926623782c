"""Workers are told of work, and find it anyway when they are not."""

from contextlib import suppress

from sabot.app.recovery.promotion import promote
from sabot.app.tables import tables
from sabot.store.connection import StoreError
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.notices import CHANNEL
from sabot_workers.lookout import Lookout
from tests.support.desk import Desk
from tests.support.waiting import until


def deal_a_bet(desk):
    desk.table()
    desk.deposit("ann", 100)
    desk.bet(desk.open(), "ann", {"banker": 100})
    desk.deal(1)


def is_settled(desk):
    return desk.do(tables.read_table, "t").round.status == "settled"


def is_idle(desk):
    return not desk.store.redis.exists(Keys(desk.operator).marks)


def test_a_worker_does_not_look_at_idle_operators_while_it_serves_another(up):
    idle = [Desk(up.service, f"idle-{number}") for number in range(200)]
    up.hire()
    until(lambda: all(map(is_idle, idle)))
    with up.redis.monitor() as monitor:
        deal_a_bet(desk := Desk(up.service))
        until(lambda: is_settled(desk) and is_idle(desk))
        up.redis.echo("the-end")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO the-end"))
    # Each idle operator's marks are read only by the slow sweep. Polling would read them dozens of times.
    assert sum(each.startswith("ZRANGE sabot:{idle-150}:marks") for each in commands) <= 3


def test_work_whose_notice_was_lost_is_still_done(up):
    up.hire()
    until(lambda: up.redis.pubsub_numsub(CHANNEL)[0][1])
    up.redis.execute_command("ACL", "SETUSER", "default", "-publish")
    deal_a_bet(desk := Desk(up.service))
    until(lambda: is_settled(desk))


def test_a_worker_that_may_not_subscribe_polls(up):
    up.redis.execute_command("ACL", "SETUSER", "default", "resetchannels")
    up.hire()
    until(lambda: "polling for work" in up.log.read_text())
    deal_a_bet(desk := Desk(up.service))
    until(lambda: is_settled(desk))


def test_after_a_restart_of_redis_shoes_are_retired_without_a_request(up):
    deal_a_bet(desk := Desk(up.service))
    up.hire()
    until(lambda: is_settled(desk) and is_idle(desk))
    up.child("-server").kill()
    until(lambda: up.child("-server"))
    until(lambda: retired_shoes(desk))


def retired_shoes(desk):
    with suppress(StoreError):
        return desk.events("shoe_retired")


def test_a_frozen_operator_s_work_waits_for_the_notice_of_its_promotion(archived):
    deal_a_bet(archived)
    freeze(archived.store, archived.operator, "a test says so")
    lookout = Lookout(archived.store)
    marks, alarms = lookout.agendas["marks"], lookout.agendas["alarms"]
    lookout.watch()
    until(lambda: archived.store.redis.pubsub_numsub(CHANNEL)[0][1])
    assert marks.lease(archived.operator, 1000, 9) == []
    promote(archived.service, archived.operator, "a test")
    assert archived.operator in alarms.take(30)
    assert "table/t" in marks.lease(archived.operator, 1000, 9)
