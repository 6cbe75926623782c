"""The API and a worker on Redis as people run it: behind one address, with Sentinel, with an ACL, on a Cluster."""

import json
import re
import signal
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from redis.crc import key_slot

from sabot.app.keyring import new_keyring
from sabot.files import write_json
from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from sabot.store.connection import Store
from sabot.store.keyspace import DEPLOYMENT
from sabot.store.log.freeze import freeze
from tests.support.api import Operator
from tests.support.cluster import Deployment, TcpServer
from tests.support.paths import ROOT
from tests.support.processes import BIN, Process, sabot
from tests.support.sentinel import NAME, Sentinel, replicated
from tests.support.waiting import until

MANUAL = (ROOT / "docs/redis.md").read_text()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


class Patient(Operator):
    """Sends a request again while it gets 503, as the guide says."""

    def call(self, *request, **options):
        return until(lambda: (reply := self.call_once(*request, **options)).status != 503 and reply, 60)


def start(folder, cleanup, variables):
    port = claim_port("127.0.0.1", 0)
    for program, *options in (["sabot", "serve", "--port", port, "--processes", 1], ["sabot-worker"]):
        cleanup.callback(Process([BIN / program, *options], folder / "sabot.log", **variables).kill)
    until(Client(url := f"http://127.0.0.1:{port}").is_ready, 60)
    return url


def deploy(folder, cleanup, **variables):
    variables |= {"SABOT_SECRETS_FILE": folder / "secrets.json", "SABOT_ARCHIVE": folder / "archive"}
    assert not (result := sabot("init", env=variables)).returncode, result.stderr
    made = json.loads(sabot("operator", "create", "acme", "--json", env=variables).stdout)
    api = Patient(
        "acme", start(folder, cleanup, variables), {"admin": made["admin_key"]}, made["verifier_key"]
    )
    return api, variables


def play(api, table):
    api.post("/tables", {"id": table, "currency": "EUR"}, key=table).ok()
    api.post("/players/ann/deposits", {"currency": "EUR", "amount": 100}, key=f"{table} money").ok()
    api.post(f"/tables/{table}/rounds", key=f"{table} round").ok()
    api.post(
        f"/tables/{table}/rounds/1/bets", {"player_id": "ann", "wagers": {"tie": 5}}, key=f"{table} bet"
    ).ok()
    api.post(f"/tables/{table}/rounds/1/deal", key=f"{table} deal").ok()
    until(lambda: api.get(f"/tables/{table}/rounds/1").json["status"] == "settled", 60)


def faults(variables):
    checks = json.loads(sabot("doctor", "--json", env=variables).stdout)["checks"]
    return {each["subject"]: each["advice"] for each in checks if each["level"] == "fault"}


def test_play_follows_a_failover_behind_one_address(tmp_path, cleanup):
    sockets = Path(cleanup.enter_context(TemporaryDirectory(dir="/tmp")))
    old = TcpServer(tmp_path / "old", "pw", unixsocket=sockets / "old")
    cleanup.callback(old.kill)
    new = TcpServer(tmp_path / "new", "pw", unixsocket=sockets / "new", replicaof=f"127.0.0.1 {old.port}")
    cleanup.callback(new.kill)
    until(lambda: old.client.set("x", 1) and old.client.wait(1, 100))
    (address := sockets / "address").symlink_to("old")
    api, variables = deploy(tmp_path, cleanup, SABOT_REDIS_URL=f"unix://:pw@{address}", SABOT_REPLICAS=1)
    play(api, "before")

    old.client.execute_command("FAILOVER")
    until(lambda: (old.ask("ROLE") or [""])[0] == "slave" and new.ask("ROLE")[0] == "master")
    assert api.call_once("GET", "//readyz").refusal == (503, "store_unavailable")
    assert "is a replica" in faults(variables)["store"]
    address.unlink()
    address.symlink_to("new")
    play(api, "after")
    assert api.passes_audit()


def test_play_follows_a_sentinel_s_failover_and_goes_on_without_the_sentinel(tmp_path, cleanup):
    old, new = replicated(tmp_path, cleanup)
    sentinel = Sentinel(tmp_path / "sentinel", cleanup, old)
    rights = re.search(r"ACL must allow `([^`]+)`", MANUAL)[1].split()
    sentinel.client.execute_command("ACL", "SETUSER", "sabot", "on", ">own", *rights)
    given = {
        "SABOT_REDIS_URL": f"redis://:pw@{NAME}/0",
        "SABOT_SENTINELS": f"redis://127.0.0.1:{claim_port('127.0.0.1', 0)} "
        + sentinel.url.replace(":other@", "sabot:own@"),
    }
    api, variables = deploy(tmp_path, cleanup, **given)
    play(api, "before")
    until(lambda: sentinel.ask("FAILOVER", NAME))
    until(lambda: sentinel.ask("GET-MASTER-ADDR-BY-NAME", NAME)[1] == str(new.port))
    # The sentinel would do this too, some seconds later.
    old.client.replicaof("127.0.0.1", new.port)
    play(api, "after")
    assert faults(variables) == {}
    sentinel.process.kill()
    play(api, "alone")
    assert api.passes_audit()
    assert "no sentinel names the primary casino" in sabot("serve", env=variables).stderr


def test_with_sentinels_and_two_replicas_the_operator_must_choose_how_many_to_wait_for(tmp_path, cleanup):
    sentinel = Sentinel(tmp_path / "sentinel", cleanup, replicated(tmp_path, cleanup, 3)[0])
    given = {"SABOT_REDIS_URL": f"redis://:pw@{NAME}", "SABOT_SENTINELS": sentinel.url}
    given["SABOT_SECRETS_FILE"] = tmp_path / "secrets.json"
    assert "has 2 replicas, so set SABOT_REPLICAS" in sabot("init", env=given).stderr
    assert sabot("init", env=given | {"SABOT_REPLICAS": 2}).returncode == 0


def test_the_sentinel_that_knows_of_the_latest_failover_is_followed(tmp_path, cleanup):
    # Two sentinels that cannot hear of each other, as on the two sides of a split.
    (tmp_path / "other").mkdir()
    cut_off, (old, new) = replicated(tmp_path / "other", cleanup)[0], replicated(tmp_path, cleanup)
    stale, informed = Sentinel(tmp_path / "a", cleanup, cut_off), Sentinel(tmp_path / "b", cleanup, old)
    until(lambda: informed.ask("FAILOVER", NAME))
    store = Store(f"redis://:pw@{NAME}", sentinels=f"{stale.url} {informed.url}")
    until(lambda: store.redis.info()["tcp_port"] == new.port)


def test_the_documented_acl_is_enough_and_without_config_only_the_fsync_is_vouched_for(tmp_path, cleanup):
    primary, _ = replicated(tmp_path, cleanup)
    rule = re.search(r"^ACL SETUSER .*", MANUAL, re.MULTILINE)[0].replace("PASSWORD", "own").split()
    primary.client.execute_command(*rule, "-config|get")
    given = {"SABOT_REDIS_URL": f"redis://sabot:own@127.0.0.1:{primary.port}", "SABOT_REPLICAS": 1}
    refused = sabot("init", env=given | {"SABOT_SECRETS_FILE": tmp_path / "secrets.json"})
    assert "SABOT_VOUCH_FOR_FSYNC" in refused.stderr
    api, variables = deploy(tmp_path, cleanup, SABOT_VOUCH_FOR_FSYNC=1, **given)
    play(api, "t")
    for command in (["rebuild"], ["backup", tmp_path / "backup"], ["doctor"]):
        assert not (result := sabot(*command, env=variables)).returncode, result.stdout + result.stderr
    assert api.passes_audit()
    # RQ only tries `client list`, for a worker's address.
    assert {each["object"] for each in primary.client.acl_log(100)} <= {"config|get", "client|list"}

    for name, unsafe, safe in (
        ("maxmemory-policy", "allkeys-lru", "noeviction"),
        ("appendonly", "no", "yes"),
    ):
        primary.client.config_set(name, unsafe)
        assert f"{name} is {unsafe}" in api.call_once("GET", "//readyz").json["detail"]
        primary.client.config_set(name, safe)


def test_a_dead_shard_stops_only_its_own_operators(tmp_path, cleanup):
    running = Deployment(tmp_path, cleanup)
    shard = key_slot(DEPLOYMENT.encode()) * 3 // 16384
    dead, other, _ = (running.operators[shard - step][0] for step in range(3))
    primary, replica = running.cluster.holders(DEPLOYMENT)
    replica.kill()
    # A silent server is the harder case: it refuses no connection.
    primary.process.popen.send_signal(signal.SIGSTOP)
    running.stop()
    url = start(tmp_path, cleanup, running.variables)
    play(Patient(other.name, url, other.keys, other.verifier_key), "t")
    assert Operator(dead.name, url, dead.keys, "").get("/tables").refusal == (503, "store_unavailable")
    assert sorted(faults(running.variables)) == [f"operator {dead.name}", f"server 127.0.0.1:{primary.port}"]
    backup = sabot("backup", tmp_path / "chain", "--incremental", "--json", env=running.variables)
    assert (backup.returncode, len(json.loads(backup.stdout)["events"])) == (1, 2)
    assert f"NOT backed up: operator {dead.name} " in backup.stderr
    freeze(Store(running.variables["SABOT_REDIS_URL"]), other.name, "a test froze it")
    assert "plays in epoch 2" in sabot("promote", other.name, env=running.variables).stdout
    wrong = running.variables | {"SABOT_SECRETS_FILE": tmp_path / "other.json"}
    write_json(tmp_path / "other.json", new_keyring(None, []))
    assert "does not hold the secrets" in sabot("serve", env=wrong).stderr
