"""Finds the Redis server of an operator, and waits until reads and writes there are durable."""

import threading
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple

import redis

from sabot.store.backends.folder import Archive, Claimed
from sabot.store.formats import FENCE
from sabot.store.keyspace import Keys
from sabot.store.node import Node
from sabot.store.topology import Topology

# Whatever the error, a write may or may not have happened.
StoreError = redis.RedisError

REPLICA_WAIT_MS = 2000

_BARRIER = files(__package__).joinpath("log/barrier.lua").read_text()
_SCRIPTS = ("log/checkpoint", "derived/unmark", "derived/due")
# These are told the operator's time. Their first key is its clock.
_TIMED_SCRIPTS = ("log/append", "log/now", "derived/status", "derived/lease", "derived/seal")


def _source(name: str) -> str:
    text = files(__package__).joinpath(f"{name}.lua").read_text().replace("$FENCE", FENCE)
    if name not in _TIMED_SCRIPTS:
        return text
    flags, _, body = text.partition("\n")
    return f"{flags}\nlocal function body(now, server) {body}end\n{_source('time')}"


class Pin(NamedTuple):
    node: Node
    incarnation: str
    era: int


class _Pins(threading.local):
    def __init__(self) -> None:
        self.by_tag: dict[str, Pin] = {}


class Store:
    """The connection to Redis and the archive.

    With replicas or on a Cluster, a thread is pinned to the server that it read from until it calls `confirm`. If
    that server is replaced meanwhile, the thread gets an error. So data from a replaced primary is never acted on
    or shown.
    """

    def __init__(
        self, url: str, replicas: int | None = None, archive: Archive | None = None, sentinels: str = ""
    ) -> None:
        self.topology = Topology(url.split(), sentinels)
        self.archive: Archive | None = Claimed(archive) if archive else None
        # The first server in the URL list. On a Cluster it has only some of the keys.
        self.redis: Any = self.topology.seeds[0].redis
        self._replicas = replicas
        self._pins = _Pins()
        self._scripts = {
            name.partition("/")[2]: (self.redis.register_script(_source(name)), name in _TIMED_SCRIPTS)
            for name in (*_SCRIPTS, *_TIMED_SCRIPTS)
        }

    @property
    def replicas(self) -> int:
        """How many replicas must have a write before it is durable."""
        return int(self.topology.fails_over) if self._replicas is None else self._replicas

    def of(self, tag: str) -> Any:
        """Return the Redis client for a tag: an operator's id, or the name of a per-deployment key."""
        return self.node(tag).redis

    def node(self, tag: str) -> Node:
        node = self.topology.holder(tag)
        if self.replicas or self.topology.fails_over:
            self.pin_to(tag, Pin(node, node.incarnation, node.era))
        return node

    def pin_of(self, tag: str) -> Pin | None:
        return self._pins.by_tag.get(tag)

    def pin_to(self, tag: str, pin: Pin | None) -> None:
        """Pin this thread, as when it takes over a result from the thread that has this pin."""
        if pin and self._pins.by_tag.setdefault(tag, pin) != pin:
            del self._pins.by_tag[tag]
            raise redis.ConnectionError(f"{tag} has moved to another server")

    def pinned_incarnation(self, tag: str) -> str:
        """Return the incarnation of the server that this thread is pinned to.

        A single server needs no pin, because a restart loses nothing that was read. The result is then empty.
        """
        self.node(tag)
        return pin.incarnation if (pin := self.pin_of(tag)) else ""

    def confirm(self, tag: str) -> None:
        """Wait until everything that this thread has read or written under `tag` is durable.

        Redis's WAIT covers only the connection's own writes, so write a barrier key first. Replication is in order,
        so a replica that has the barrier also has every earlier write.
        """
        try:
            if wanted := self.replicas:
                node = self.node(tag)
                barrier = node.redis.pipeline(transaction=False).eval(_BARRIER, 1, Keys(tag).replica_counts)
                # Not WAITAOF: an idle replica reports its fsync only once a second.
                have = barrier.wait(wanted, REPLICA_WAIT_MS).execute()[1]
                self.node(tag)
                if have < wanted:
                    self.topology.ask_elsewhere()
                    raise redis.ConnectionError(f"{have} of {wanted} replicas of {node.address} confirmed")
        finally:
            self._pins.by_tag.pop(tag, None)

    def unpin(self) -> None:
        """Release this thread's pins. The thread must not use what it read before."""
        self._pins.by_tag.clear()

    def run(self, script: str, keys: list[str], *arguments: bytes | str | int) -> Any:
        """A script that needs the operator's time raises `ClockInDoubt` while the server's clock is in doubt."""
        node, (run, is_timed) = self.node(operator := Keys.operator_of(keys[0])), self._scripts[script]
        if not is_timed:
            return run(keys, arguments, node.redis)
        return node.clock.run(operator, lambda bounds: run(keys, [*arguments, *bounds], node.redis))

    def run_on(self, node: Node, script: str, arguments: list[str]) -> Any:
        """Run a script on one server. Use this for a script that reads the keys of several operators."""
        return self._scripts[script][0]((), arguments, node.redis)

    def incarnation(self, operator: str) -> str:
        """Return the server's run id, which changes whenever the operator's server restarts or is replaced."""
        return str(self.of(operator).info("server")["run_id"])

    def now_ms(self, operator: str) -> int:
        """The `at` that an event would get now. After the server's clock has stepped back, it is later than that."""
        return int(self.run("now", [Keys(operator).clock]))

    def has_passed(self, operator: str, at: int) -> bool:
        """Whether the operator's time has reached `at`. The server is asked only if it may have."""
        return self.topology.holder(operator).clock.latest(operator) >= at and self.now_ms(operator) >= at

    def read_clocks(self) -> None:
        """Call this as a process starts. A server's first reading is believed, so it must not wait for a request."""
        with suppress(StoreError):
            for node in self.topology.primaries():
                with suppress(StoreError):
                    node.now_ms()

    def shut_down(self) -> None:
        self.redis.shutdown()
