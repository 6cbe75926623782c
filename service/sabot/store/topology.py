"""One Redis server, and which of a Cluster's servers holds a hash tag."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.crc import key_slot
from redis.retry import Retry

from sabot.errors import Unusable

TIMEOUT_SECONDS = 3

_MAP_SECONDS = 0.25


def open_redis(url: str, on_connect: Callable[[Any], None] | None = None) -> redis.Redis:
    try:
        # No silent resends: the caller decides what an unknown outcome means.
        pool = redis.BlockingConnectionPool.from_url(
            url,
            max_connections=64,
            timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
            redis_connect_func=on_connect,
        )
        pool.connection_class(**pool.connection_kwargs)
    except (ValueError, TypeError):
        # The error's own text could quote a password.
        raise Unusable(
            "a Redis URL starts with redis://, rediss:// or unix:// and has known options"
        ) from None
    return redis.Redis(connection_pool=pool)


class Node:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.address = parts.netloc.rpartition("@")[2] or parts.path
        self.uses_tls = parts.scheme == "rediss"
        # redis-py types each reply as possibly awaitable, which would put a cast on every call.
        self.redis: Any = open_redis(url, self._greet)
        self._server: dict[str, str] = {}

    def _greet(self, connection: Any) -> None:
        connection.on_connect()
        connection.send_command("INFO", "server")
        lines = connection.read_response().decode(errors="replace").splitlines()
        self._server = dict(line.split(":", 1) for line in lines if ":" in line)

    @property
    def server(self) -> dict[str, str]:
        """The server's INFO, read by the newest connection.

        A restart breaks every connection, so no reply can come from a later incarnation than this.
        """
        if not self._server:
            self.redis.ping()
        return self._server

    @property
    def incarnation(self) -> str:
        return self.server["run_id"]

    def now_ms(self) -> int:
        seconds, microseconds = self.redis.time()
        return int(seconds * 1000 + microseconds // 1000)

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, self.server["redis_version"].split(".")[:2]))

    @property
    def is_in_cluster(self) -> bool:
        return "cluster" in (self.server.get("redis_mode"), self.server.get("server_mode"))


class Topology:
    """Maps hash tags to servers.

    redis-py's Cluster client is not used, because it follows redirections and Sabot must know which server
    answered.
    """

    def __init__(self, urls: Sequence[str]) -> None:
        self.seeds = list(map(Node, urls))
        self._url = urlsplit(urls[0])
        self._nodes = {node.address: node for node in self.seeds}
        self._is_cluster: bool | None = None
        self._slots: list[tuple[int, int, Node]] = []
        self._mapped_at = 0.0
        self._mapping = threading.Lock()

    @property
    def is_cluster(self) -> bool:
        if self._is_cluster is None:
            self._is_cluster = self._ask(lambda node: node.is_in_cluster)
        return bool(self._is_cluster)

    def holder(self, tag: str) -> Node:
        if not self.is_cluster:
            return self.seeds[0]
        slot = key_slot(tag.encode())
        for first, last, node in self._map():
            if first <= slot <= last:
                return node
        raise redis.ConnectionError(f"no server of the Cluster holds slot {slot}")

    def primaries(self) -> list[Node]:
        return list(dict.fromkeys(node for _, _, node in self._map())) if self.is_cluster else self.seeds[:1]

    def node_at(self, address: str) -> Node:
        """Make a node for an address, with the login and options of the first server."""
        if address.startswith("/"):
            return Node(f"unix://{address}")
        login, scheme = "".join(self._url.netloc.rpartition("@")[:2]), self._url.scheme
        if scheme == "unix":
            return Node(f"redis://{login}{address}")
        return Node(self._url._replace(netloc=login + address).geturl())

    def _map(self) -> list[tuple[int, int, Node]]:
        # While one thread refreshes the map, the others use the old map.
        if time.monotonic() - self._mapped_at > _MAP_SECONDS and self._mapping.acquire(not self._slots):
            try:
                self._slots, self._mapped_at = self._ask(self._read_slots), time.monotonic()
            finally:
                self._mapping.release()
        return self._slots

    def _read_slots(self, asked: Node) -> list[tuple[int, int, Node]]:
        slots = []
        for first, last, (host, port, *_), *_ in asked.redis.execute_command("CLUSTER", "SLOTS"):
            name = (host or b"").decode() or urlsplit(f"//{asked.address}").hostname or ""
            address = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
            if address not in self._nodes:
                self._nodes[address] = self.node_at(address)
            slots.append((first, last, self._nodes[address]))
        return slots

    def _ask(self, question: Callable[[Node], Any]) -> Any:
        """Return the answer of the first server that responds. A server that fails is asked last next time."""
        *others, last = list(self._nodes.values())
        for node in others:
            with suppress(redis.RedisError):
                return question(node)
            self._nodes[node.address] = self._nodes.pop(node.address, node)
        return question(last)
