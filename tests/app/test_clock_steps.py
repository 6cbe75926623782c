"""A real Redis whose clock jumps, or differs from the other hosts'."""

import json
import time
from contextlib import suppress
from urllib.request import urlopen

import flask
import msgspec
import pytest

from sabot.api.application import create_app
from sabot.api.live.hub import WATCH
from sabot.app.bets.cancelling import cancel_bet
from sabot.app.monitoring.operator_metrics import operator_vitals
from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import rounds
from sabot.app.tables.clock import advance_table
from sabot.errors import Refusal
from sabot.stack.ports import claim_port
from sabot.store import server_clock
from sabot.store.derived.due_work import lease
from sabot.store.derived.usage import delete_outdated
from sabot.store.keyspace import Keys
from sabot.store.server_clock import ClockInDoubt
from sabot.store.unlogged.incidents import Incidents
from sabot_workers.clock_watch import ClockWatch
from tests.support import relay
from tests.support.api import Operator
from tests.support.desk import Desk
from tests.support.faketime import FakeClock
from tests.support.processes import BIN, Process, RedisServer
from tests.support.waiting import until

HOUR, DAY = 3600, 86_400
BEACON = {"beacon": msgspec.to_builtins(relay.CHAIN)}
TOKEN = "a-token-for-the-metrics-of-this-test"


@pytest.fixture
def clock(tmp_path, request):
    return FakeClock(tmp_path / "clock", getattr(request, "param", 0))


@pytest.fixture
def server(clock):
    redis = RedisServer(**clock.variables)
    yield redis
    redis.close()


@pytest.fixture
def desk(server, tmp_path):
    variables = {
        "SABOT_REDIS_URL": server.url,
        "SABOT_SECRETS_FILE": str(tmp_path / "secrets.json"),
        "SABOT_METRICS_TOKEN": TOKEN,
    }
    initialise(settings := Settings.from_environment(**variables))
    desk = Desk(Service(settings))
    desk.server, desk.variables, client = server, variables, create_app(desk.service).test_client()

    def call(method, path, body=None, credential=desk.keys["admin"]):
        return client.open(path, method=method, json=body, headers={"Authorization": f"Bearer {credential}"})

    desk.call, desk.client = call, client
    desk.deposit("ann", 100_000)
    return desk


def tick(desk):
    """What a worker's clock does."""
    for table in lease(desk.store, desk.operator, "alarms", 100, 20)[0]:
        advance_table(desk.service, desk.operator, table)


def new_process(desk):
    return Desk(Service(desk.service.settings), desk.operator, desk.keys)


def logged(desk):
    return [json.loads(line) for export in desk.exports().values() for line in export.splitlines()[1:]]


def steps_in_hours(desk):
    steps = [each["data"] for each in logged(desk) if each["type"] == "clock_stepped"]
    return [round((each["read_at"] - each["expected_at"]) / 1000 / HOUR) for each in steps]


def metric(desk, name):
    lines = desk.call("GET", "/metrics", credential=TOKEN).text.splitlines()
    return next(float(each.split()[-1]) for each in lines if each.startswith(name))


def test_timed_tables_play_on_after_a_day_s_step_of_four_seconds_and_the_log_shows_it(desk, clock, tmp_path):
    desk.table(betting_seconds=1, pause_seconds=0)
    desk.table("beacon", BEACON, betting_seconds=1, pause_seconds=0)

    def settled():
        return [len(desk.events("round_settled", table)) for table in ("t", "beacon")]

    with relay.relay() as beacons:
        variables = desk.variables | {"SABOT_BEACON_RELAYS": beacons.chain_url}
        worker = Process([BIN / "sabot-worker"], tmp_path / "log", **variables)
        try:
            until(lambda: settled()[0], 60)
            clock.set(DAY)
            assert desk.call("POST", "/v1/tables/t/pause").status_code == 503
            until(lambda: metric(desk, "sabot_clock_steps"))
            assert round(metric(desk, "sabot_store_clock_skew_seconds") / HOUR) == 24
            time.sleep(4)
            clock.set(0)
            before = settled()
            until(lambda: all(now >= then + 2 for now, then in zip(settled(), before, strict=True)), 60)
            until(lambda: steps_in_hours(desk) == [24, -24])
        finally:
            worker.kill()
    assert max(each["at"] for each in logged(desk)) < (time.time() + 1) * 1000
    desk.rebuild()
    assert desk.findings() == []
    journal = desk.call("GET", "/v1/journal").json["entries"]
    assert [each["type"] for each in journal].count("clock_stepped") == 2


def test_a_year_s_step_ends_no_exclusion_and_renews_no_limit(desk, clock):
    desk.table()
    desk.deposit("bo", 1000)
    limits = {"EUR": {"stake": {"week": 100, "month": 100}}}
    desk.protect("ann", lambda it, *_: msgspec.structs.replace(it, limits=limits))
    until_ms = desk.store.now_ms(desk.operator) + HOUR * 1000
    desk.protect("bo", lambda it, *_: msgspec.structs.replace(it, excluded_until=until_ms))
    desk.bet(desk.open(), "ann", {"tie": 100})
    usage = desk.server.client.keys(Keys(desk.operator).usage("*"))
    clock.set(365 * DAY)
    for action in (lambda: desk.bet(1, "bo", {"tie": 1}), lambda: delete_outdated(desk.store, desk.operator)):
        with pytest.raises(ClockInDoubt):
            action()
    assert desk.server.client.exists(*usage) == 1
    clock.set(0)
    for player, why in (("ann", "limit"), ("bo", "excluded")):
        with pytest.raises(Refusal, match=why):
            desk.bet(1, player, {"tie": 1})


def test_totals_go_once_no_limit_looks_back_to_them(desk):
    desk.table()
    desk.bet(desk.open(), "ann", {"tie": 100})
    keys, redis, kept = Keys(desk.operator), desk.server.client, []
    for days in (31, 1):
        redis.hincrby(keys.clock, "at", days * DAY * 1000)
        delete_outdated(desk.store, desk.operator)
        kept.append(len(redis.keys(keys.usage("*"))))
    assert kept == [1, 0]


def test_after_a_step_back_the_deadline_holds_with_no_worker_and_the_table_plays_on(desk, clock):
    desk.table(betting_seconds=1, pause_seconds=0)
    tick(desk)
    clock.set(-HOUR)
    # The deadline is a matter of real time, which nothing in Redis shows now.
    time.sleep(1.4)
    with pytest.raises(Refusal, match="has closed"):
        desk.bet(1, "ann", {"tie": 1})
    until(lambda: tick(desk) or len(desk.events("round_resolved")) >= 2)
    clock.set(0)
    assert desk.store.now_ms(desk.operator) < (time.time() + 1) * 1000
    watches = [ClockWatch(desk.store), ClockWatch(desk.store)]
    steps = list(desk.store.node(desk.operator).clock.steps)
    for watch in watches:
        watch.look()
        watch.write_logs()
        desk.store.node(desk.operator).clock.steps.extend(steps)
    assert (steps_in_hours(desk), Incidents(desk.store, "clock_change").count()) == ([-1, 1], 2)
    assert desk.findings() == []


def test_a_wrong_time_that_reached_the_log_stops_only_beacon_tables(desk, clock):
    desk.table(betting_seconds=1, pause_seconds=0)
    desk.table("beacon", BEACON, betting_seconds=1, pause_seconds=0)
    idle = Desk(desk.service)
    clock.set(DAY)
    (late := new_process(desk)).deposit("ann", 1)
    clock.set(0)
    until(lambda: tick(late) or len(desk.events("round_resolved")) >= 2)
    with pytest.raises(Refusal, match="has closed"):
        desk.bet(1, "ann", {"tie": 1})
    assert desk.events("round_opened", "beacon") == []
    assert round(operator_vitals(desk.store, desk.operator).log_ahead_seconds / HOUR) == 24
    assert late.store.now_ms(idle.operator) < (time.time() + 1) * 1000
    assert desk.findings() == []


def test_a_lasting_step_is_believed_only_if_this_host_s_clock_agrees(desk, clock, monkeypatch):
    steady, wall = server_clock.steady_ms, time.time
    clock.set(DAY)
    for minutes in (0, 2):
        monkeypatch.setattr(server_clock, "steady_ms", lambda by=minutes: steady() + by * 60_000)
        with pytest.raises(ClockInDoubt):
            desk.deposit("ann", 1)
    monkeypatch.setattr(time, "time", lambda: wall() + DAY)
    assert desk.deposit("ann", 1) == 100_001


def test_a_day_s_outage_is_no_step(desk, clock, monkeypatch):
    steady = server_clock.steady_ms
    desk.server.process.kill()
    clock.set(DAY)
    for module in ("server_clock", "node"):
        monkeypatch.setattr(f"sabot.store.{module}.steady_ms", lambda: steady() + DAY * 1000)
    desk.server.start()
    assert desk.deposit("ann", 1) == 100_001
    assert not desk.store.node(desk.operator).clock.steps


@pytest.mark.parametrize("clock", [DAY, -DAY], indirect=True)
def test_keys_and_sessions_end_by_the_store_s_clock_and_not_the_api_s(desk):
    desk.table()
    key = desk.call("POST", "/v1/keys", {"role": "auditor"}).json
    assert desk.call("GET", "/v1/tables", credential=key["key"]).status_code == 200
    desk.call("POST", f"/v1/keys/{key['key_id']}/revoke")
    assert desk.call("GET", "/v1/tables", credential=key["key"]).status_code == 401

    session = desk.call("POST", "/v1/sessions", {"player_id": "ann", "currency": "EUR"}).json
    with desk.client, desk.call("GET", "/v1/tables/t/feed", credential=session["token"]):
        assert 60 < flask.request.environ[WATCH].seconds_left < DAY
    desk.server.client.hset(Keys(desk.operator).clock, "at", session["expires_at"])
    desk.deposit("ann", 1)
    assert desk.call("GET", "/v1/session", credential=session["token"]).status_code == 401


def test_nothing_changes_a_round_whose_beacon_is_out_though_the_store_s_clock_is_behind(desk, monkeypatch):
    desk.table(rules=BEACON, betting_seconds=600, pause_seconds=0)
    tick(desk)
    bet, wall = desk.bet(1, "ann", {"tie": 1}).bet, time.time
    monkeypatch.setattr(time, "time", lambda: wall() + 603)
    for late in (
        lambda: desk.bet(1, "ann", {"tie": 1}),
        lambda: desk.do(cancel_bet, bet, None),
        lambda: desk.do(rounds.void_round, "t", 1, "why", None),
    ):
        with pytest.raises(Refusal, match="has closed"):
            late()


def test_an_api_process_that_has_had_no_request_yet_does_not_believe_a_step(desk, clock, tmp_path):
    port = claim_port("127.0.0.1", 0)
    command = [BIN / "sabot", "serve", "--port", port, "--processes", 1]
    api = Process(command, tmp_path / "log", **desk.variables)
    operator = Operator(desk.operator, url := f"http://127.0.0.1:{port}", desk.keys, "")

    def is_alive():
        """Unlike /readyz, this does not ask Redis."""
        with suppress(OSError), urlopen(f"{url}/healthz", timeout=60):
            return True

    try:
        until(is_alive, 60)
        clock.set(DAY)
        assert "clock has jumped" in operator.post("/tables", {"id": "t", "currency": "EUR"}).json["detail"]
    finally:
        api.kill()
    assert max(each["at"] for each in logged(desk)) < (time.time() + HOUR) * 1000
