"""The client's address, each key's last use, and the record of failed sign-ins."""

from collections import Counter

import pytest

from sabot.api.application import create_app
from sabot.app.operators import sign_ins
from sabot.app.operators.sign_ins import ADDRESSES_AN_HOUR, Attempt, record_failures
from sabot.house import keys
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.node import Node
from sabot.store.recovery.rebuild import Rebuild
from sabot.store.unlogged import incidents
from sabot.store.unlogged.incidents import Incidents
from sabot.store.unlogged.key_uses import read_key_uses
from tests.support.dumps import dump
from tests.support.waiting import until


def id_of(key):
    return keys.key_id(keys.hash_key(key))


def bearing(key):
    return {"Authorization": f"Bearer {key}"}


def last_use(api, role):
    (key,) = (each for each in api.get("/keys").ok()["keys"] if each["key_id"] == id_of(api.keys[role]))
    return key["last_used_at"], key["last_used_from"]


def failures(api, attempts):
    """Waits for so many attempts. They are summed, because a new hour may begin meanwhile."""

    def counted():
        counts = Counter()
        for each in api.get("/incidents?kind=failed_sign_in").ok()["incidents"]:
            counts[each["reason"], each["address"], each["key_id"]] += each["count"]
        return counts.total() >= attempts and counts

    return until(counted)


def test_a_key_s_last_use_has_the_connection_s_address_whatever_a_stranger_s_header_says(api, stack):
    assert last_use(api, "auditor") == (None, None)
    before = stack.service.store.now_ms(api.name)
    assert api.post("/keys", role="auditor", headers={"X-Forwarded-For": "192.0.2.1"}).status == 403
    at, address = last_use(api, "auditor")
    assert before <= at <= stack.service.store.now_ms(api.name)
    assert address == "127.0.0.1"


def test_behind_a_trusted_proxy_the_address_is_the_last_that_is_not_a_proxy_s(own_stack):
    api = own_stack("--workers", "0", SABOT_TRUSTED_PROXIES="127.0.0.1, 10.0.0.0/8").operator()
    api.get("/me", role="auditor", headers={"X-Forwarded-For": "192.0.2.1, 198.51.100.7, ::ffff:10.1.2.3"})
    assert last_use(api, "auditor")[1] == "198.51.100.7"
    wrong = keys.make_key(api.name, bytes(32))
    for given in ("[2001:DB8::1]:443", "2001:db8::1%text", "::ffff:192.0.2.9", api.keys["admin"]):
        api.get("/me", headers=bearing(wrong) | {"X-Forwarded-For": given})
    assert failures(api, 4) == {
        ("unknown_key", "2001:db8::1", None): 2,
        ("unknown_key", "192.0.2.9", None): 1,
        ("unknown_key", None, None): 1,
    }


def test_failures_are_shown_to_the_operator_that_they_name_and_hold_no_credential(api, stack):
    other, wrong = stack.operator(), keys.make_key(api.name, b"w" * 32)
    api.post(f"/keys/{id_of(api.keys['auditor'])}/revoke").ok()
    unrecorded = keys.make_key("nobody", bytes(32)), keys.make_session_token(api.name, bytes(32)), "junk"
    for key in (*unrecorded, wrong, wrong, api.keys["auditor"]):
        assert api.get("/me", headers=bearing(key)).status == 401
    for name in ("nobody", api.name):
        assert api.post("//api/game/list", {"operator_id": name}).status == 401
    assert failures(api, 4) == {
        ("unknown_key", "127.0.0.1", None): 2,
        ("ended_key", "127.0.0.1", id_of(api.keys["auditor"])): 1,
        ("bad_signature", "127.0.0.1", None): 1,
    }
    assert "failed_sign_in" not in {each["kind"] for each in other.get("/incidents").ok()["incidents"]}
    assert stack.redis.keys(Keys("nobody").everything) == []
    stored = str(dump(stack.redis, Keys(api.name).everything))
    assert wrong[-64:] not in stored and id_of(wrong) not in stored


@pytest.fixture
def client(desk):
    client = create_app(desk.service).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {desk.keys['integrator']}"
    return client


def test_a_use_is_written_once_a_minute_and_its_failure_fails_no_request(desk, client, monkeypatch):
    def call_from(address):
        assert client.get("/v1/me", environ_base={"REMOTE_ADDR": address}).status_code == 200

    def noted():
        return read_key_uses(desk.store, desk.operator, [id_of(desk.keys["integrator"])])[0].last_used_from

    monkeypatch.setattr(sign_ins, "USE_SECONDS", 0)
    desk.store.redis.set(Keys(desk.operator).key_uses, "not a hash")
    call_from("192.0.2.1")
    desk.store.redis.delete(Keys(desk.operator).key_uses)
    call_from("192.0.2.2")
    monkeypatch.setattr(sign_ins, "USE_SECONDS", 3600)
    call_from("192.0.2.3")
    call_from("192.0.2.4")
    assert noted() == "192.0.2.3"


def test_a_flood_is_counted_in_few_incidents_and_hides_no_other_reason(desk, monkeypatch):
    now = [0]
    monkeypatch.setattr(Node, "now_ms", lambda _: now[0])
    monkeypatch.setattr(incidents, "MAX_KEPT", 2 * ADDRESSES_AN_HOUR)
    record = Incidents(desk.store, "failed_sign_in", desk.operator)
    flood = Counter({Attempt("unknown_key", f"192.0.2.{number}"): 2 for number in range(200)})
    for now[0] in (1000, 2000):
        record_failures(desk.store, desk.operator, flood)
    record_failures(desk.store, desk.operator, Counter([Attempt("ended_key", "198.51.100.7", "k")]))
    ended, *unknown = record.newest(1000)
    assert (ended.address, ended.count) == ("198.51.100.7", 1)
    assert Counter((bool(each.address), each.at, each.until, each.count) for each in unknown) == {
        (True, 1000, 2000, 4): ADDRESSES_AN_HOUR,
        (False, 1000, 2000, 4 * (200 - ADDRESSES_AN_HOUR)): 1,
    }
    now[0] = 3_600_000
    record_failures(desk.store, desk.operator, flood)
    kept = [each.at for each in record.newest(1000)]
    assert (len(kept), kept.count(3_600_000)) == (2 * ADDRESSES_AN_HOUR, ADDRESSES_AN_HOUR + 1)


def test_both_outlast_a_restart_and_a_rebuild_and_a_stopped_operator_fails_no_sign_in(desk, client, server):
    def shown():
        return client.get("/v1/incidents").json, client.get("/v1/keys").json

    def signed_call():
        return client.post("/api/game/list", json={"operator_id": desk.operator}).json["code"]

    assert signed_call() == "unauthorized"
    until(lambda: shown()[0]["incidents"])
    before = shown()
    server.restart()
    with Rebuild(desk.store, desk.operator, 1).rebuilding():
        assert signed_call() == "operator_frozen"
    desk.rebuild()
    assert (shown(), desk.server_audit()) == (before, [])
    freeze(desk.store, desk.operator, "a test says so")
    assert signed_call() == client.get("/v1/incidents").json["code"] == "operator_frozen"
