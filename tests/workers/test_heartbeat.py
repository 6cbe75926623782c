"""Outages and changes of the clock, as workers find them and the API lists them."""

import json
import time
from contextlib import suppress

import pytest

from sabot.api.application import create_app
from sabot.app.monitoring.incidents import report
from sabot.app.service import open_store
from sabot.store.connection import StoreError
from sabot.store.keyspace import HEARTBEAT
from sabot.store.server_clock import ServerClock, steady_ms
from sabot.store.unlogged.incidents import Incident, Incidents
from sabot_workers.heartbeat import Heartbeat
from tests.support.waiting import until

HOUR_MS = 3_600_000


@pytest.fixture
def workers(deployed):
    return [Heartbeat(open_store(deployed)) for _ in range(2)]


def beat(*workers):
    for worker in workers:
        with suppress(StoreError):
            worker.beat()


def found(desk, kind):
    return Incidents(desk.store, kind).newest(100)[::-1]


def move_last_beat(server, by_ms):
    last = json.loads(server.client.get(HEARTBEAT))
    server.client.set(HEARTBEAT, json.dumps(last | {"at": last["at"] + by_ms}))
    return last["at"] + by_ms


def test_two_workers_record_one_outage_of_redis_and_blame_no_worker(desk, server, workers):
    beat(*workers)
    move_last_beat(server, -HOUR_MS)
    server.process.kill()
    down_at = time.time() * 1000
    beat(*workers)
    server.start()
    beat(*workers, *workers)
    (outage,) = found(desk, "store_outage")
    assert (outage.reason, outage.at < down_at < outage.until) == ("restarted", True)
    assert found(desk, "workers_outage") == found(desk, "clock_change") == []


def test_a_redis_that_answers_but_can_take_no_bet_is_an_outage(desk, server, workers):
    beat(*workers)
    server.client.config_set("maxmemory", 1)
    beat(*workers)
    server.client.config_set("maxmemory", 0)
    beat(*workers)
    assert [each.reason for each in found(desk, "store_outage")] == ["memory_full"]


def test_a_new_worker_tells_what_happened_while_none_ran(desk, server, deployed, workers):
    beat(workers[0])
    last_at = move_last_beat(server, -HOUR_MS)
    server.restart()
    beat(workers[1], Heartbeat(open_store(deployed)))
    for kind in ("workers_outage", "store_outage"):
        assert [(each.at, each.until >= last_at + HOUR_MS) for each in found(desk, kind)] == [(last_at, True)]
    move_last_beat(server, HOUR_MS)
    beat(Heartbeat(open_store(deployed)))
    assert [round(each.step_ms / HOUR_MS) for each in found(desk, "clock_change")] == [-1]


def test_a_slow_answer_is_no_step_of_the_clock():
    clock, started = ServerClock(), steady_ms()
    clock.note(HOUR_MS, started - 9000)
    clock.note(HOUR_MS + 8000, steady_ms())
    assert not clock.steps


def test_a_paused_worker_is_an_outage(desk, server):
    lost = [0]
    beat(worker := Heartbeat(desk.store, lambda: time.monotonic() + lost[0] / 1000))
    lost[0] += HOUR_MS
    move_last_beat(server, -HOUR_MS)
    beat(worker)
    assert len(found(desk, "workers_outage")) == 1


def test_the_list_is_newest_first_in_pages_and_names_no_server(desk):
    for hour in (1, 2, 3):
        report(desk.store, Incident("workers_outage", hour * HOUR_MS, hour * HOUR_MS + 9))
        report(desk.store, Incident("clock_change", hour * HOUR_MS, step_ms=5000, server="10.0.0.5:6379"))
    client = create_app(desk.service).test_client()

    def get(query):
        return client.get(
            f"/v1/incidents?{query}", headers={"Authorization": f"Bearer {desk.keys['auditor']}"}
        )

    first = get("limit=3").json
    rest = get(f"limit=3&after={first['next']}").json
    assert [each["at"] // HOUR_MS for each in first["incidents"] + rest["incidents"]] == [3, 3, 2, 2, 1, 1]
    assert (first["incidents"] + rest["incidents"], rest["next"]) == (get("").json["incidents"], None)
    assert "10.0.0.5" not in get("").text
    narrow = get("kind=clock_change&from=1970-01-01T02:00:00Z&to=1970-01-01T03:00:00Z").json["incidents"]
    assert [(each["kind"], each["at"]) for each in narrow] == [("clock_change", 2 * HOUR_MS)]
    assert [get(each).status_code for each in ("kind=fire", "after=1", "limit=0")] == [422] * 3


def test_a_real_worker_beats_and_checks_its_program(api, stack):
    until(lambda: stack.redis.exists(HEARTBEAT) and api.get("/program").ok()["last_check"])
    shown = api.get("/program").ok()
    assert shown["last_check"]["digest"] == shown["started_with"]
