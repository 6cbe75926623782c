"""A primary with its replicas, and sentinels that watch them, with passwords and by default on loopback."""

from contextlib import suppress

import redis

from sabot.stack.ports import claim_port
from sabot.stack.redis_server import find_server
from tests.support.cluster import Host, TcpServer
from tests.support.processes import Process
from tests.support.waiting import until

NAME = "casino"


def replicated(folder, cleanup, count=2, new_host=Host):
    """The primary comes first."""
    servers = []
    for number in range(count):
        follows = {"replicaof": f"{servers[0].host.address} {servers[0].port}"} if servers else {}
        servers.append(TcpServer(folder / f"server-{number}", "pw", new_host, **follows))
        cleanup.callback(servers[-1].kill)
    until(lambda: servers[0].client.set("x", 1) and servers[0].client.wait(count - 1, 100) == count - 1)
    return servers


class Sentinel:
    """By default it decides alone, and only the test starts a failover, however slow the machine is."""

    def __init__(self, folder, cleanup, primary, new_host=Host, quorum=1, timeout_ms=600_000):
        folder.mkdir()
        self.host, port = new_host(folder.name), claim_port("127.0.0.1", 0)
        lines = [
            f"bind {self.host.address}\nport {port}\nrequirepass other\ndir {folder}",
            f"sentinel monitor {NAME} {primary.host.address} {primary.port} {quorum}",
            f"sentinel auth-pass {NAME} pw",
            f"sentinel down-after-milliseconds {NAME} {timeout_ms}",
        ]
        (folder / "sentinel.conf").write_text("\n".join(lines))
        command = [*self.host.launcher, find_server(), folder / "sentinel.conf", "--sentinel"]
        self.process = Process(command, folder / "output")
        cleanup.callback(self.process.kill)
        self.url = f"redis://:other@{self.host.address}:{port}"
        self.client = redis.Redis.from_url(self.url, protocol=2, decode_responses=True)
        until(lambda: self.ask("REPLICAS", NAME))

    def ask(self, *command):
        with suppress(redis.RedisError):
            return self.client.execute_command("SENTINEL", *command)
