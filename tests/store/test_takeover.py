"""A failover among two replicas, where writes wait for only one. There is no archive to notice a loss."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from sabot.app.monitoring.doctor import examine
from sabot.app.recovery import promotion
from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.store.connection import StoreError
from sabot.store.keyspace import Keys
from tests.support.desk import Desk
from tests.support.sentinel import replicated
from tests.support.waiting import until


@pytest.fixture
def servers(tmp_path):
    with ExitStack() as cleanup:
        yield replicated(tmp_path, cleanup, 3)


@pytest.fixture
def desk(servers, tmp_path):
    primary = servers[0]
    initialise(settings := Settings(primary.url, primary.url, tmp_path / "secrets.json", replicas=1))
    (desk := Desk(Service(settings))).deposit("ann", 100)
    desk.store.confirm(desk.operator)
    until(lambda: primary.client.set("x", 2) and primary.client.wait(2, 100) == 2)
    return desk


def at(desk, server, **settings):
    service = Service(replace(desk.service.settings, redis_url=server.url, **settings))
    return Desk(service, desk.operator, desk.keys)


def follow(server, primary):
    server.client.replicaof("127.0.0.1", primary.port)
    until(lambda: primary.has_a_replica() and server.client.info()["master_link_status"] == "up")


def test_a_replica_that_lacks_a_confirmed_write_waits_and_is_then_frozen(desk, servers):
    old, laggard, other = servers
    laggard.client.replicaof("NO", "ONE")
    desk.deposit("ann", 11)
    desk.store.confirm(desk.operator)
    old.kill()
    with pytest.raises(StoreError, match="0 of 1 other servers have shown"):
        at(desk, laggard).deposit("ann", 1)

    follow(other, laggard)
    desk = at(desk, laggard)
    (cause,) = promotion.frozen_operators(desk.store).values()
    assert cause.startswith("one of 2 replicas took over, writes had waited for only 1")
    promotion.promote(desk.service, desk.operator, cause)
    assert at(desk, laggard).balance("ann") == 100


def test_play_goes_on_once_the_other_replica_shows_that_it_was_not_ahead(desk, servers):
    servers[0].kill()
    until(lambda: all(each.client.info()["master_link_status"] == "down" for each in servers[1:]))
    other, new = sorted(servers[1:], key=lambda each: each.client.info()["master_repl_offset"])
    new.client.replicaof("NO", "ONE")
    follow(other, new)
    (desk := at(desk, new)).deposit("ann", 1)
    desk.store.confirm(desk.operator)
    assert desk.balance("ann") == 101
    counts = new.client.hgetall(Keys(desk.operator).replica_counts)
    assert counts == {new.client.info()["master_replid"]: "1"}


def test_nothing_is_in_doubt_if_writes_wait_for_every_replica(desk, servers):
    servers[0].kill()
    servers[1].client.replicaof("NO", "ONE")
    assert promotion.frozen_operators(at(desk, servers[1], replicas=2).store) == {}


def test_the_doctor_warns_unless_writes_wait_for_every_replica(desk):
    for replicas in (1, 2):
        advice = [str(each) for each in examine(replace(desk.service.settings, replicas=replicas))]
        assert any("a split can lose bets" in each for each in advice) == (replicas == 1)
