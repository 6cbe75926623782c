"""Asks Redis Sentinel where a primary is."""

import threading
import time
from functools import cache
from urllib.parse import urlsplit

import redis

from sabot.store.node import Node, Place

_TIMEOUT_SECONDS = 0.5
_FRESH_SECONDS = 0.25
# After this long without a call, the next call waits for a new answer.
_STALE_SECONDS = 5


class _Sentinels:
    """Follows the sentinel that knows of the latest failover.

    redis-py's `Sentinel` follows the first one that answers, which during a split may name the old primary.
    """

    def __init__(self, urls: str, name: str) -> None:
        self._sentinels = [Node(url, timeout=_TIMEOUT_SECONDS) for url in urls.split()]
        self._name = name
        self._place: Place | None = None
        self._trouble = ""
        self._asked_at = float("-inf")
        self._asking = threading.Lock()

    def locate(self) -> Place:
        """While no sentinel answers, this is the last known primary."""
        age = time.monotonic() - self._asked_at
        must_wait = age > _STALE_SECONDS or not self._place
        if must_wait:
            self._asking.acquire()
            self._ask()
        elif age > _FRESH_SECONDS and self._asking.acquire(blocking=False):
            threading.Thread(target=self._ask, daemon=True).start()
        if not self._place:
            raise redis.ConnectionError(f"no sentinel names the primary {self._name}: {self._trouble}")
        return self._place

    def _ask(self) -> None:
        try:
            if time.monotonic() - self._asked_at > _FRESH_SECONDS:
                if answers := list(filter(None, map(self._answer_of, self._sentinels))):
                    self._place = max(answers)[1]
                self._asked_at = time.monotonic()
        finally:
            self._asking.release()

    def _answer_of(self, sentinel: Node) -> tuple[int, Place] | None:
        try:
            epoch = sentinel.redis.sentinel_master(self._name, return_responses=True)["config-epoch"]
            # During a failover, only this command names the promoted replica.
            host, port = sentinel.redis.sentinel_get_master_addr_by_name(self._name, return_responses=True)
        except redis.RedisError as error:
            self._trouble = f"{sentinel.address}: {error}"
            return None
        return int(epoch), (host.decode(), port)


_shared = cache(_Sentinels)


def open_node(url: str, sentinels: str = "") -> Node:
    """With sentinels, the URL's host is the primary's name there. A process's connections all follow one answer."""
    name = urlsplit(url).netloc.rpartition("@")[2]
    return Node(url, _shared(sentinels, name).locate if sentinels else None)
