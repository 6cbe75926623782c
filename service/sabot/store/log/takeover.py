"""Whether a replica that has taken over may lack a confirmed write.

Say that the old primary had 2 replicas and writes waited for 1. The other replica may then have confirmed writes
that the new primary lacks. Redis shows whether it has: a server can follow a new primary from where it stands only if
it is not ahead of it. Otherwise it starts again from a full copy.

A lost write is on the old primary and on `store.replicas` others. So none is lost if at least (the old primary's
replicas - `store.replicas`) servers have followed from where they stood.
"""

from typing import Any

import redis

from sabot.store.connection import Store, StoreError
from sabot.store.keyspace import Keys
from sabot.store.topology import address_of


def doubt_after_takeover(store: Store, operator: str) -> str | None:
    """Return why writes may have been lost, or None. Raises a `StoreError` until the other servers have shown it."""
    here = store.of(operator).info("replication")
    if here["second_repl_offset"] == -1:
        return None
    if not store.replicas:
        return "a replica took over, and writes had not waited for it"
    had = int(store.of(operator).hget(Keys(operator).replica_counts, here["master_replid2"]) or 0)
    if (needed := had - store.replicas) <= 0:
        return None
    followers = {
        (each["ip"], each["port"])
        for each in here.values()
        if isinstance(each, dict) and each.get("state") == "online"
    }
    continued = 0
    for host, port in followers:
        continued += _has_continued(store, address_of(str(host), port), here)
        if continued == needed:
            return None
    if continued == len(followers):
        raise redis.ConnectionError(
            f"a replica took over, and {continued} of {needed} other servers have shown that it lost nothing"
        )
    return (
        f"one of {had} replicas took over, writes had waited for only {store.replicas}, and another server may have"
        " been ahead of it"
    )


def _has_continued(store: Store, address: str, primary: dict[str, Any]) -> bool:
    """A full copy clears a server's second replication id. Following from where it stood sets that to the old one."""
    try:
        with store.topology.node_at(address, may_be_replica=True).redis as follower:
            there = follower.info("replication")
    except StoreError:
        # Behind one address, the replicas may be out of reach for good.
        if store.topology.fails_over:
            raise
        return False
    return all(there[name] == primary[name] for name in ("master_replid", "master_replid2"))


def forget_earlier_primaries(store: Store, operator: str) -> None:
    """Call this once the operator is admitted. A slot that moves back must not look like a takeover."""
    client, key = store.of(operator), Keys(operator).replica_counts
    present = str(client.info("replication")["master_replid"]).encode()
    if earlier := set(client.hkeys(key)) - {present}:
        client.hdel(key, *earlier)
