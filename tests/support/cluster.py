"""Redis Cluster with a password, by default on loopback, and Sabot's processes on it."""

import itertools
import json
import secrets
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import redis
from redis.crc import key_slot

from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from sabot.stack.redis_server import find_server
from sabot.store.health.server_requirements import DURABLE_SETTINGS
from tests.support.api import Operator
from tests.support.processes import BIN, Process, sabot
from tests.support.waiting import until

SLOTS = 16384


class Host(NamedTuple):
    name: str
    address: str = "127.0.0.1"
    # The words before a command that run it on this host.
    launcher: tuple = ()


class TcpServer:
    def __init__(self, folder, password, new_host=Host, **settings):
        folder.mkdir()
        self.folder, self.host, self.port = folder, new_host(folder.name), claim_port("127.0.0.1", 0)
        self.url = f"redis://:{password}@{self.host.address}:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2, decode_responses=True, socket_timeout=10)
        common = {
            "bind": self.host.address,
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
        self.process = Process([*self.host.launcher, find_server(), *options], self.folder / "output")
        until(lambda: self.ask("PING"))

    def ask(self, *command):
        """None while it cannot answer."""
        with suppress(redis.RedisError):
            return self.client.execute_command(*command)

    def is_primary(self):
        return (self.ask("ROLE") or [""])[0] == "master"

    def has_a_replica(self, count=1):
        listed = self.client.info("replication")
        return all(listed.get(f"slave{number}", {}).get("state") == "online" for number in range(count))

    def kill(self):
        self.process.kill()


class Cluster:
    """Three primaries, by default with a replica each."""

    def __init__(self, folder, cleanup, new_host=Host, replicas=1, timeout_ms=1500):
        self._password, self.nodes, self._replicas = secrets.token_hex(8), [], replicas
        for number in range(3 + 3 * replicas):
            bus = claim_port("127.0.0.1", 0)
            settings = {
                "enabled": "yes",
                "port": bus,
                "node-timeout": timeout_ms,
                "replica-validity-factor": 0,
            }
            settings |= {"allow-replica-migration": "no", "require-full-coverage": "no"}
            node = TcpServer(
                folder / f"node-{number}",
                self._password,
                new_host,
                **{f"cluster-{k}": v for k, v in settings.items()},
            )
            cleanup.callback(node.kill)
            node.id = node.ask("CLUSTER", "MYID")
            if number < 3:
                node.ask("CLUSTER", "ADDSLOTSRANGE", SLOTS * number // 3, SLOTS * (number + 1) // 3 - 1)
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for earlier in self.nodes:
                earlier.ask("CLUSTER", "MEET", node.host.address, node.port, bus)
            self.nodes.append(node)
        for primary, replica in zip(itertools.cycle(self.nodes[:3]), self.nodes[3:]):
            until(lambda p=primary, r=replica: r.ask("CLUSTER", "REPLICATE", p.id))
        self.await_health()
        self.queue = TcpServer(folder / "queue", self._password, new_host)
        cleanup.callback(self.queue.kill)
        self.variables = {
            "SABOT_REDIS_URL": " ".join(node.url for node in self.nodes[:3]),
            "SABOT_QUEUE_URL": self.queue.url,
        }

    def primaries(self):
        return [node for node in self.nodes if node.is_primary()]

    def voters(self):
        """The servers that decide on a failover."""
        return self.primaries()

    def await_health(self):
        def is_healthy():
            maps = [node.ask("CLUSTER", "SLOTS") or [] for node in self.nodes]
            return (
                all(len(shard) == 3 + self._replicas for each in maps for shard in each)
                and all("cluster_state:ok" in (node.ask("CLUSTER", "INFO") or "") for node in self.nodes)
                and [node.has_a_replica(self._replicas) for node in self.primaries()] == [True] * 3
            )

        until(is_healthy, 60, 0.1)

    def holders(self, operator):
        """Its primary and that one's replicas."""
        slot = key_slot(operator.encode())
        shard = next(
            each for each in self.primaries()[0].ask("CLUSTER", "SLOTS") if each[0] <= slot <= each[1]
        )
        return [node for _, _, name, *_ in shard[2:] for node in self.nodes if node.id == name]

    def move(self, operator):
        """Its slot, key by key, to the next primary, as `redis-cli --cluster reshard` does."""
        slot, source, primaries = key_slot(operator.encode()), self.holders(operator)[0], self.primaries()
        target = primaries[primaries.index(source) - 1]
        target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.client.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := source.client.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 100):
            source.client.migrate(target.host.address, target.port, keys, 0, 10_000, auth=self._password)
        for node in dict.fromkeys([target, source, *primaries]):
            node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target.id)


class Deployment:
    """Two API processes and two workers, and an operator on each primary."""

    def __init__(self, folder, cleanup, cluster=None, new_host=Host, **variables):
        self.cluster, self.log = cluster or Cluster(folder, cleanup), folder / "sabot.log"
        self.variables = {
            **self.cluster.variables,
            "SABOT_SECRETS_FILE": folder / "secrets.json",
            "SABOT_ARCHIVE": folder / "archive",
            "SABOT_ARCHIVE_EVENTS": 256,
        } | variables
        self.run("init")
        self._processes = cleanup.enter_context(ExitStack())
        # The hosts of each API process and of its worker.
        self.sites, self._urls = [(new_host(f"api-{n}"), new_host(f"worker-{n}")) for n in range(2)], []
        for api, worker in self.sites:
            port = claim_port("127.0.0.1", 0)
            serve = [BIN / "sabot", "serve", "--host", api.address, "--port", port, "--processes", 1]
            for command in ([*api.launcher, *serve], [*worker.launcher, BIN / "sabot-worker"]):
                self._processes.callback(Process(command, self.log, **self.variables).kill)
            self._urls.append(f"http://{api.address}:{port}")
        self.operators = [self._operator_on(shard) for shard in range(len(self.cluster.primaries()))]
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
