import json
import signal
import socket
import stat

import psutil
import pytest

from sabot.remote.client import Client
from tests.support.processes import is_alive, sabot
from tests.support.waiting import until


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_first_start_writes_private_credentials_and_a_public_key(stack):
    assert set(stack.credentials) == {"url", "admin_key", "integrator_key", "auditor_key", "verifier_key"}
    assert (stack.data / "verifier.pub").read_text() == stack.credentials["verifier_key"] + "\n"
    assert [mode(stack.data / name) for name in ("credentials.json", "secrets.json", "redis")] == [
        0o600,
        0o600,
        0o700,
    ]
    assert Client(stack.credentials["url"], stack.credentials["auditor_key"]).fetch("GET", "/v1/tables")


def test_its_redis_is_durable_and_on_no_port(stack):
    settings = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "port": "0"}
    assert stack.redis.config_get(*settings) == settings


def test_the_api_listens_on_loopback_only(stack):
    sockets = [each for process in stack.process.family() for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_folder_or_port_in_use_is_refused(stack, tmp_path):
    folder, port = (
        sabot("up", "--data", stack.data, "--port", 0),
        sabot("up", "--data", tmp_path, "--port", stack.port),
    )
    assert (folder.returncode, port.returncode) == (2, 2)
    assert "is in use" in folder.stderr
    assert f"port {stack.port}" in port.stderr
    assert Client(stack.url).is_ready()


def test_an_operator_can_be_added_to_a_running_stack(stack):
    keys = json.loads(sabot("operator", "create", "second", "--data", stack.data, "--json").stdout)
    assert json.loads(Client(stack.url, keys["admin_key"]).fetch("GET", "/v1/tables"))["tables"] == []


def test_each_child_that_dies_is_restarted_and_ctrl_c_stops_them_all(own_stack, tmp_path):
    up = own_stack(data=tmp_path / ("a long path with spaces, é and # " + "x" * 80))
    api = up.operator()
    api.table()
    for word in ("sabot_workers", "sabot serve", "-server"):
        old = up.child(word)
        old.kill()
        until(lambda word=word, old=old: up.child(word) not in (None, old))
        until(Client(up.url).is_ready)
        api.deal(number := api.open())
        assert api.settled(number)["status"] == "settled"
    family, logged = up.process.family(), len(up.log.read_text())
    up.process.popen.send_signal(signal.SIGINT)
    assert up.process.popen.wait(30) == 0
    until(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in up.log.read_text()[logged:]


@pytest.mark.parametrize("spared", [None, "-server"], ids=["the supervisor alone", "all but Redis"])
def test_it_starts_again_after_a_hard_kill(own_stack, spared):
    up = own_stack()
    api, family, survivor = up.operator(), up.process.family(), spared and up.child(spared)
    api.deposit("ann", 5).ok()
    doomed = [each for each in family if each != survivor] if spared else family[:1]
    for process in doomed:
        process.suspend()
    for process in doomed:
        process.kill()
    up.process.popen.wait()
    up.start()
    assert not any(map(is_alive, family))
    assert api.balance("ann") == 5


def test_a_folder_that_lost_its_redis_data_is_not_started_afresh(own_stack):
    up = own_stack()
    up.process.kill()
    (up.data / "redis").rename(up.data / "elsewhere")
    result = sabot("up", "--data", up.data, "--port", up.port)
    assert result.returncode == 2
    assert "the store is empty" in result.stderr
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", up.port)) != 0
