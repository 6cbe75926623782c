import json

import pytest

from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from tests.support.api import Operator
from tests.support.processes import BIN, Process, RedisServer, sabot
from tests.support.waiting import until


@pytest.fixture
def env(server, tmp_path):
    return {"SABOT_REDIS_URL": server.url, "SABOT_SECRETS_FILE": tmp_path / "secrets.json"}


def test_the_parts_one_by_one_with_the_queue_on_its_own_redis(env, server, tmp_path, request):
    assert "run `sabot init`" in sabot("serve", env=env).stderr
    first, again = (sabot("init", "--name", "casino.example", "--json", env=env).stdout for _ in range(2))
    assert first == again
    created = json.loads(sabot("operator", "create", "acme", "--json", env=env).stdout)
    assert "already exists" in sabot("operator", "create", "acme", env=env).stderr

    queue, port = RedisServer(), claim_port("127.0.0.1", 0)
    request.addfinalizer(queue.close)
    serve = Process([BIN / "sabot", "serve", "--port", port, "--processes", 1], tmp_path / "log", **env)
    request.addfinalizer(serve.kill)
    worker = Process([BIN / "sabot-worker"], tmp_path / "log", SABOT_QUEUE_URL=queue.url, **env)
    request.addfinalizer(worker.kill)
    api = Operator(
        "acme", f"http://127.0.0.1:{port}", {"admin": created["admin_key"]}, json.loads(first)["verifier_key"]
    )
    until(Client(api.url).is_ready)
    api.table()
    api.deal(api.open())
    assert api.settled(1)["status"] == "settled"
    assert api.get("/tables/t/checkpoint").content.startswith(b"casino.example/acme/1/table/t\n")
    assert api.passes_audit()
    assert server.client.keys("rq:*") == []

    server.client.config_set("appendfsync", "no")
    assert api.get("//readyz").refusal == (503, "store_unavailable")
    for process in (serve, worker):
        process.popen.terminate()
        assert process.popen.wait(30) == 0


@pytest.mark.parametrize(
    ("setting", "value"),
    [("appendonly", "no"), ("appendfsync", "everysec"), ("maxmemory-policy", "allkeys-lru")],
)
def test_a_store_that_could_lose_writes_is_refused_unless_accepted(env, server, setting, value):
    server.client.config_set(setting, value)
    refused = sabot("init", env=env)
    assert (refused.returncode, env["SABOT_SECRETS_FILE"].exists()) == (2, False)
    assert f"{setting} is {value}" in refused.stderr
    assert sabot("init", "--accept-unsafe-store", env=env).returncode == 0


def test_every_part_checks_the_store(env, server):
    sabot("init", env=env)
    server.client.config_set("appendfsync", "no")
    results = [
        sabot("serve", env=env),
        sabot("operator", "create", "a", env=env),
        sabot(program="sabot-worker", env=env),
    ]
    assert [(each.returncode, "could lose or evict" in each.stderr) for each in results] == [(2, True)] * 3


def test_another_deployment_s_secrets_are_refused(env, server, tmp_path):
    sabot("init", env=env)
    server.client.flushall()
    sabot("init", env=env | {"SABOT_SECRETS_FILE": tmp_path / "other.json"})
    assert "does not hold the secrets of this store" in sabot("serve", env=env).stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "set SABOT_REDIS_URL"),
        ({"SABOT_REDIS_URL": "http://:hunter2@127.0.0.1"}, "a Redis URL starts with"),
        ({"SABOT_REDIS_URL": "unix://:hunter2@/nowhere/redis.sock"}, "cannot use Redis"),
        (
            {"SABOT_REDIS_URL": "unix:///nowhere", "SABOT_BET_KEY_SECONDS": "1d"},
            "SABOT_BET_KEY_SECONDS must be",
        ),
    ],
)
def test_a_wrong_setting_is_named_and_no_password_is_shown(variables, message, tmp_path):
    result = sabot("init", env=variables, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert "hunter2" not in result.stderr
