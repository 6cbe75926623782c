"""A primary with its replicas, and sentinels that watch them, on loopback and with passwords."""

from contextlib import suppress

import redis

from sabot.stack.ports import claim_port
from sabot.stack.redis_server import find_server
from tests.support.cluster import TcpServer
from tests.support.processes import Process
from tests.support.waiting import until

NAME = "casino"


def replicated(folder, cleanup, count=2):
    """The primary comes first."""
    servers = []
    for number in range(count):
        follows = {"replicaof": f"127.0.0.1 {servers[0].port}"} if servers else {}
        servers.append(TcpServer(folder / f"server-{number}", "pw", **follows))
        cleanup.callback(servers[-1].kill)
    until(lambda: servers[0].client.set("x", 1) and servers[0].client.wait(count - 1, 100) == count - 1)
    return servers


class Sentinel:
    """It decides alone."""

    def __init__(self, folder, cleanup, primary):
        folder.mkdir()
        port = claim_port("127.0.0.1", 0)
        lines = [
            f"bind 127.0.0.1\nport {port}\nrequirepass other\ndir {folder}",
            f"sentinel monitor {NAME} 127.0.0.1 {primary.port} 1",
            f"sentinel auth-pass {NAME} pw",
            # So that only the test starts a failover, however slow the machine is.
            f"sentinel down-after-milliseconds {NAME} 600000",
        ]
        (folder / "sentinel.conf").write_text("\n".join(lines))
        self.process = Process([find_server(), folder / "sentinel.conf", "--sentinel"], folder / "output")
        cleanup.callback(self.process.kill)
        self.url = f"redis://:other@127.0.0.1:{port}"
        self.client = redis.Redis.from_url(self.url, protocol=2, decode_responses=True)
        until(lambda: self.ask("REPLICAS", NAME))

    def ask(self, *command):
        with suppress(redis.RedisError):
            return self.client.execute_command("SENTINEL", *command)
