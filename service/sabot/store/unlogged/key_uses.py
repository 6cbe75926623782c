"""When each API key was last used, and from where."""

from typing import NamedTuple

from sabot.store.connection import Store
from sabot.store.keyspace import Keys

# A script, so that the time is Redis's and one round trip is enough.
_SAVE = """#!lua
local now = redis.call('TIME')
return redis.call('HSET', KEYS[1], ARGV[1], string.format('%s%03d %s', now[1], math.floor(now[2] / 1000), ARGV[2]))
"""


class KeyUse(NamedTuple):
    last_used_at: int | None = None
    last_used_from: str | None = None


def save_key_use(store: Store, operator: str, key_id: str, address: str | None) -> None:
    # Not `store.of`: the caller ignores errors, and must not swallow the one which says that its pin is broken.
    store.topology.holder(operator).redis.eval(_SAVE, 1, Keys(operator).key_uses, key_id, address or "")


def read_key_uses(store: Store, operator: str, key_ids: list[str]) -> list[KeyUse]:
    stored = store.of(operator).hmget(Keys(operator).key_uses, key_ids) if key_ids else []
    parts = ((each or b"").decode().partition(" ") for each in stored)
    return [KeyUse(int(at) if at else None, address or None) for at, _, address in parts]
