"""Tells workers when a schedule has work, so that they need not look for it.

A notice is a Redis pub/sub message: a schedule's key, a space, and the milliseconds until the work is due. The key of
an operator's house stands for all its schedules. Notices can be lost, so the schedule itself remains the record.
"""

from collections.abc import Iterator
from contextlib import suppress

import redis

from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.node import Node

# append.lua publishes on this channel too.
CHANNEL = "sabot:due"

_SILENCE_SECONDS = 2


class NoticesRefused(Exception):
    """The server does not let this user publish or subscribe."""


def notify(store: Store, key: str, wait_ms: int = 0) -> None:
    """Publish a notice. Call this after the write. If an ACL forbids it, workers find the work by scanning."""
    with suppress(redis.ResponseError):
        store.of(Keys.operator_of(key)).publish(CHANNEL, f"{key} {wait_ms}")


def subscribe(node: Node) -> Iterator[tuple[str, int] | None]:
    """Yield each notice's key and wait. Yields None once subscribed, and again after every silence.

    Ends if the server is replaced, and raises a `StoreError` if it stops answering.
    """
    with node.redis.pubsub() as subscription:
        try:
            node.redis.publish(CHANNEL, "")
            subscription.subscribe(CHANNEL)
            message = subscription.get_message(timeout=_SILENCE_SECONDS)
        except redis.ResponseError as error:
            raise NoticesRefused(str(error)) from None
        era = node.era
        while message:
            if node.era != era:
                return
            if message["type"] != "message":
                yield None
            else:
                key, _, wait = message["data"].decode(errors="replace").partition(" ")
                if wait.removeprefix("-").isdecimal():
                    yield key, int(wait)
            if not (message := subscription.get_message(timeout=_SILENCE_SECONDS)):
                subscription.ping()
                message = subscription.get_message(timeout=_SILENCE_SECONDS)
    raise redis.TimeoutError(f"{node.address} does not answer")
