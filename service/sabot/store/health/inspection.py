"""Checks of the Redis servers and the archive, for `sabot doctor`."""

from collections.abc import Iterator
from urllib.parse import urlsplit

import redis

from sabot.store.archive.segments import Segments, archive_of
from sabot.store.connection import Store
from sabot.store.derived.move_indexes import index_files
from sabot.store.log.streams import stream_names
from sabot.store.node import Node


def takes_strangers(node: Node) -> bool:
    """Whether the server that Sabot uses also serves a client without a password."""
    given = node.redis.connection_pool
    anonymous = {**given.connection_kwargs, "username": None, "password": None, "redis_connect_func": None}
    if node.locate:
        anonymous["host"], anonymous["port"] = node.locate()
    connection = node.plain_connection(**anonymous)
    try:
        connection.send_command("DBSIZE")
        connection.read_response()
    except redis.RedisError:
        return False
    finally:
        connection.disconnect()
    return True


def is_local(node: Node) -> bool:
    host = node.locate()[0] if node.locate else urlsplit(f"//{node.address}").hostname
    return node.address.startswith("/") or host in ("127.0.0.1", "::1", "localhost")


def live_workers(queue: Node, name: str) -> int:
    """Count a queue's workers. RQ still lists a killed worker, so count only those whose own key exists."""
    return sum(queue.redis.exists(key) for key in queue.redis.smembers(f"rq:workers:{name}"))


def missing_log_files(store: Store, operator: str) -> Iterator[str]:
    for stream in stream_names(store, operator):
        segments, present, seq = Segments(store, operator, stream), None, 1
        while segment := segments.holding(seq):
            folder, _, name = segments.name_of(segment).rpartition("/")
            present = set(archive_of(store).names(folder)) if present is None else present
            if name not in present:
                yield f"{folder}/{name}"
            seq = segment.last + 1


def missing_index_files(store: Store, operator: str) -> set[str]:
    listed, folder = set(index_files(store, operator)), f"index/{operator}"
    present = {f"{folder}/{name}" for name in archive_of(store).names(folder)} if listed else set()
    # List the files again, because a merge may have replaced some meanwhile.
    return (listed - present) & set(index_files(store, operator))
