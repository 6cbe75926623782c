"""What must be true of a server before money may be kept in it."""

import redis

from sabot.store.topology import Node

MIN_VERSION = 7
DURABLE_SETTINGS = {
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
    "maxmemory-policy": "noeviction",
}


def hazards(node: Node) -> list[str]:
    """The settings under which this server could lose or evict a write."""
    try:
        actual = node.redis.config_get(*DURABLE_SETTINGS)
    except redis.ResponseError:
        return ["CONFIG GET is refused, so its settings cannot be checked"]
    return [
        f"{name} is {actual.get(name)}, not {wanted}"
        for name, wanted in DURABLE_SETTINGS.items()
        if actual.get(name) != wanted
    ]
