"""Which of a Cluster's servers holds a hash tag."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.crc import key_slot

from sabot.store.node import Node
from sabot.store.sentinels import open_node

_MAP_SECONDS = 0.25


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Topology:
    """Maps hash tags to servers.

    redis-py's Cluster client is not used, because it follows redirections and Sabot must know which server
    answered.
    """

    def __init__(self, urls: Sequence[str], sentinels: str = "") -> None:
        self.seeds = [open_node(url, sentinels) for url in urls]
        self.has_sentinels = bool(sentinels)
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

    @property
    def fails_over(self) -> bool:
        """Whether Redis is known to replace a primary by itself."""
        return self.has_sentinels or self.is_cluster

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

    def ask_elsewhere(self) -> None:
        """Take the next map from another server, because the last may be cut off from the rest of the Cluster."""
        self._ask_last(next(iter(self._nodes.copy().values())))

    def _ask_last(self, node: Node) -> None:
        self._nodes[node.address] = self._nodes.pop(node.address, node)

    def node_at(self, address: str, may_be_replica: bool = False) -> Node:
        """Make a node for an address, with the login and options of the first server."""
        login = "".join(self._url.netloc.rpartition("@")[:2])
        if address.startswith("/"):
            url = f"unix://{address}"
        elif self._url.scheme == "unix":
            url = f"redis://{login}{address}"
        else:
            url = self._url._replace(netloc=login + address).geturl()
        return Node(url, may_be_replica=may_be_replica)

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
            address = address_of(name, port)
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
            self._ask_last(node)
        return question(last)
