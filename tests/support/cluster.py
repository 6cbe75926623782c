"""Redis Cluster on loopback, with a password, and Sabot's processes on it."""

import itertools
import json
import secrets
from contextlib import ExitStack, contextmanager, suppress

import redis
from redis.crc import key_slot

from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from sabot.stack.redis_server import find_server
from sabot.store.health.server_requirements import DURABLE_SETTINGS
from tests.support.api import Operator
from tests.support.processes import BIN, Process, RedisServer, sabot
from tests.support.waiting import until

SLOTS = 16384


class TcpServer:
    def __init__(self, folder, password, **settings):
        folder.mkdir()
        self.folder, self.port = folder, claim_port("127.0.0.1", 0)
        self.url = f"redis://:{password}@127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2, decode_responses=True, socket_timeout=10)
        common = {
            "bind": "127.0.0.1",
            "port": self.port,
            "dir": folder,
            "save": "",
            "aof-load-truncated": "no",
            "repl-diskless-sync-delay": 0,
        }
        self._settings = (
            DURABLE_SETTINGS | common | {"requirepass": password, "masterauth": password} | settings
        )
        self.start()

    def start(self):
        options = (
            part for name, value in self._settings.items() for part in (f"--{name}", *str(value).split(" "))
        )
        self.process = Process([find_server(), *options], self.folder / "output")
        until(lambda: self.ask("PING"))

    def ask(self, *command):
        """None while it cannot answer."""
        with suppress(redis.RedisError):
            return self.client.execute_command(*command)

    def has_a_replica(self):
        return self.client.info("replication").get("slave0", {}).get("state") == "online"

    def kill(self):
        self.process.kill()


class Cluster:
    """Three primaries with a replica each."""

    def __init__(self, folder, cleanup):
        self._password, self.nodes = secrets.token_hex(8), []
        for number in range(6):
            bus = claim_port("127.0.0.1", 0)
            settings = {"enabled": "yes", "port": bus, "node-timeout": 1500, "replica-validity-factor": 0}
            settings |= {"allow-replica-migration": "no", "require-full-coverage": "no"}
            node = TcpServer(
                folder / f"node-{number}", self._password, **{f"cluster-{k}": v for k, v in settings.items()}
            )
            cleanup.callback(node.kill)
            node.id = node.ask("CLUSTER", "MYID")
            if number < 3:
                node.ask("CLUSTER", "ADDSLOTSRANGE", SLOTS * number // 3, SLOTS * (number + 1) // 3 - 1)
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for earlier in self.nodes:
                earlier.ask("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
            self.nodes.append(node)
        for primary, replica in zip(self.nodes, self.nodes[3:], strict=False):
            until(lambda p=primary, r=replica: r.ask("CLUSTER", "REPLICATE", p.id))
        self.await_health()
        self.url = " ".join(node.url for node in self.nodes[:3])

    def primaries(self):
        return [node for node in self.nodes if (node.ask("ROLE") or [""])[0] == "master"]

    def await_health(self):
        def is_healthy():
            maps = [node.ask("CLUSTER", "SLOTS") or [] for node in self.nodes]
            return (
                all(len(shard) == 4 for each in maps for shard in each)
                and all("cluster_state:ok" in (node.ask("CLUSTER", "INFO") or "") for node in self.nodes)
                and [node.has_a_replica() for node in self.primaries()] == [True] * 3
            )

        until(is_healthy, 60, 0.1)

    def holders(self, operator):
        """Its primary and that one's replica."""
        slot = key_slot(operator.encode())
        shard = next(
            each for each in self.primaries()[0].ask("CLUSTER", "SLOTS") if each[0] <= slot <= each[1]
        )
        return [node for _, port, *_ in shard[2:] for node in self.nodes if node.port == port]

    def move(self, operator):
        """Its slot, key by key, to the next primary, as `redis-cli --cluster reshard` does."""
        slot, source, primaries = key_slot(operator.encode()), self.holders(operator)[0], self.primaries()
        target = primaries[primaries.index(source) - 1]
        target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.client.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := source.client.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 100):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 10_000, auth=self._password)
        for node in dict.fromkeys([target, source, *primaries]):
            node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target.id)


class Deployment:
    """Two API processes and two workers, as on two hosts, and an operator on each primary."""

    def __init__(self, folder, cleanup, **variables):
        self.cluster, queue = Cluster(folder, cleanup), RedisServer()
        cleanup.callback(queue.close)
        self.log = folder / "sabot.log"
        self.variables = {
            "SABOT_REDIS_URL": self.cluster.url,
            "SABOT_QUEUE_URL": queue.url,
            "SABOT_SECRETS_FILE": folder / "secrets.json",
            "SABOT_ARCHIVE": folder / "archive",
            "SABOT_ARCHIVE_EVENTS": 256,
        } | variables
        self.run("init")
        self._urls, self._processes = [], cleanup.enter_context(ExitStack())
        for port in (claim_port("127.0.0.1", 0) for _ in range(2)):
            for command in (["sabot", "serve", "--port", port, "--processes", 1], ["sabot-worker"]):
                self._processes.callback(
                    Process([BIN / command[0], *command[1:]], self.log, **self.variables).kill
                )
            self._urls.append(f"http://127.0.0.1:{port}")
        self.operators = [self._operator_on(shard) for shard in range(3)]
        for url in self._urls:
            until(Client(url).is_ready)

    def stop(self):
        """Kills the APIs and the workers."""
        self._processes.close()

    def run(self, *arguments):
        result = sabot(*arguments, "--json", env=self.variables)
        assert result.returncode == 0, result.stdout + result.stderr
        return json.loads(result.stdout)

    def _operator_on(self, shard):
        """Its client for each API process."""
        names = (f"casino-{number}" for number in itertools.count())
        name = next(each for each in names if key_slot(each.encode()) * 3 // SLOTS == shard)
        made = self.run("operator", "create", name)
        return [Operator(name, url, {"admin": made["admin_key"]}, made["verifier_key"]) for url in self._urls]


@contextmanager
def deployment(folder, **variables):
    with ExitStack() as cleanup:
        yield Deployment(folder, cleanup, **variables)
