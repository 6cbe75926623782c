"""The connections to one address of Redis. After a failover, another server may stand behind that address."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sabot.errors import Unusable
from sabot.store.server_clock import ServerClock, steady_ms

TIMEOUT_SECONDS = 3

_PROBES = 20

Place = tuple[str, int]
Locator = Callable[[], Place]


class _Link(redis.connection.AbstractConnection):
    """A connection that serves only while it leads to its node's present server."""

    node: "Node"
    era = 0
    place: Place | None = None

    def connect(self) -> None:
        """The pool calls this whenever it hands the connection out."""
        node = self.node
        place = node.locate() if node.locate else None
        if self._sock and (self.era, self.place) == (node.era, place):
            return
        self.disconnect()  # type: ignore[no-untyped-call]
        if place in node.silent:
            raise redis.ConnectionError(f"{node.address} does not answer")
        try:
            self.reach(place)
        except redis.TimeoutError:
            node.watch_silence(place)
            raise

    def reach(self, place: Place | None) -> None:
        if place:
            self.host, self.port = self.place = place
        super().connect()  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except redis.ReadOnlyError:
            # A primary that steps down keeps its connections, so give them all up.
            self.node.era += self.era == self.node.era
            self.disconnect()  # type: ignore[no-untyped-call]
            raise redis.ConnectionError(f"{self.node.address} has become a replica") from None


class Node:
    """With `locate`, the URL's host is only a name, and connections go to the host and port that `locate` gives."""

    def __init__(
        self,
        url: str,
        locate: Locator | None = None,
        timeout: float = TIMEOUT_SECONDS,
        may_be_replica: bool = False,
    ) -> None:
        parts = urlsplit(url)
        self.address = parts.netloc.rpartition("@")[2] or parts.path
        self.uses_tls = parts.scheme == "rediss"
        self.locate, self._may_be_replica = locate, may_be_replica
        # It grows whenever the server may have changed. Connections of an earlier era are not used again, so a write
        # and the wait for its replica never go to different servers unnoticed.
        self.era = 0
        # The thread that waits for each server that does not answer. Without `locate`, the key is None.
        self.silent: dict[Place | None, threading.Thread] = {}
        self.clock = ServerClock()
        self._server: dict[str, str] = {}
        self._greeting = threading.Lock()
        try:
            # No silent resends: the caller decides what an unknown outcome means.
            pool = redis.BlockingConnectionPool.from_url(
                url,
                max_connections=64,
                timeout=timeout,
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                retry=Retry(NoBackoff(), 0),
                protocol=2,
                redis_connect_func=self._greet,
            )
            pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError):
            # The error's own text could quote a password.
            raise Unusable(
                "a Redis URL starts with redis://, rediss:// or unix:// and has known options"
            ) from None
        self.plain_connection = pool.connection_class
        pool.connection_class = type("Link", (_Link, pool.connection_class), {"node": self})
        # redis-py types each reply as possibly awaitable, which would put a cast on every call.
        self.redis: Any = redis.Redis(connection_pool=pool)

    def watch_silence(self, place: Place | None) -> None:
        """Refuse calls at once until the server answers, so that they hold up no other server's operators."""
        watcher = threading.Thread(target=self._await_answer, args=[place], daemon=True)
        if self.silent.setdefault(place, watcher) is watcher:
            watcher.start()

    def _await_answer(self, place: Place | None) -> None:
        pool = self.redis.connection_pool
        link = pool.connection_class(**pool.connection_kwargs | {"redis_connect_func": None})
        with suppress(redis.RedisError):
            for _ in range(_PROBES):
                with suppress(redis.TimeoutError):
                    link.reach(place)
                    break
        link.disconnect()
        del self.silent[place]

    def _greet(self, link: Any) -> None:
        link.on_connect()
        asked = steady_ms()
        link.send_command("INFO")
        lines = link.read_response().decode(errors="replace").splitlines()
        server = dict(line.split(":", 1) for line in lines if ":" in line)
        # A Cluster's replica is asked for the map of slots, and redirects all else.
        if (
            server.get("role") == "slave"
            and server.get("cluster_enabled") != "1"
            and not self._may_be_replica
        ):
            raise redis.ConnectionError(f"{self.address} is a replica, not a primary")
        # So that a process knows the time from its start, and not only from its first script.
        if microseconds := server.get("server_time_usec"):
            self.clock.note(int(microseconds) // 1000, asked)
        with self._greeting:
            self.era += server["run_id"] != self._server.get("run_id", server["run_id"])
            self._server, link.era = server, self.era

    @property
    def server(self) -> dict[str, str]:
        """The server's INFO, read by the newest connection. No reply can come from a later incarnation than this."""
        if not self._server:
            self.redis.ping()
        return self._server

    @property
    def incarnation(self) -> str:
        return self.server["run_id"]

    def info(self) -> dict[str, Any]:
        """The server's INFO now. If a primary has stepped down, this connects again."""
        if (info := self.redis.info())["role"] != self.server["role"]:
            self.era += 1
            info = self.redis.info()
        return dict(info)

    def now_ms(self) -> int:
        """What the server's clock reads, right or wrong. For an operator's time, use `Store.now_ms`."""
        asked, (seconds, microseconds) = steady_ms(), self.redis.time()
        self.clock.note(at := int(seconds * 1000 + microseconds // 1000), asked)
        return at

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, self.server["redis_version"].split(".")[:2]))

    @property
    def is_in_cluster(self) -> bool:
        return self.server.get("cluster_enabled") == "1"
