"""What must be true of a server before money may be kept in it."""

import redis

from sabot.store.node import Node

MIN_VERSION = 7
# Only CONFIG GET shows these, and managed services often refuse it.
_FSYNC_SETTINGS = {"appendfsync": "always", "no-appendfsync-on-rewrite": "no"}
DURABLE_SETTINGS = {"appendonly": "yes", "maxmemory-policy": "noeviction", **_FSYNC_SETTINGS}


def read_settings(node: Node, *names: str) -> dict[str, str] | None:
    """None if the server refuses CONFIG GET."""
    try:
        return dict(node.redis.config_get(*names))
    except redis.ResponseError:
        return None


def hazards(node: Node, is_fsync_vouched_for: bool) -> list[str]:
    """The settings under which this server could lose or evict a write."""
    info, hidden = node.info(), read_settings(node, *_FSYNC_SETTINGS)
    actual = {
        "appendonly": "yes" if info.get("aof_enabled") else "no",
        "maxmemory-policy": info.get("maxmemory_policy"),
        **(_FSYNC_SETTINGS if hidden is None else hidden),
    }
    found = [
        f"{name} is {actual.get(name)}, not {wanted}"
        for name, wanted in DURABLE_SETTINGS.items()
        if actual.get(name) != wanted
    ]
    if hidden is None and not is_fsync_vouched_for:
        found.append(
            "CONFIG GET is refused, so set SABOT_VOUCH_FOR_FSYNC=1 if you know that it fsyncs every write"
        )
    return found
