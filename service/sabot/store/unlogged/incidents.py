"""The record of incidents: an operator's failed sign-ins, and the deployment's outages, clock changes and checks.

Each kind has a sorted set of its own, so that one kind never pushes out another. A member is the incident's id and
then its JSON. Ids sort as text, which is time order.

Nothing here pins the thread to a server or waits for a replica, so an error that is ignored cannot hide a failover
from the request's own `Store.confirm`.
"""

import secrets
from collections.abc import Callable, Iterable
from typing import Any, Literal, get_args

import msgspec

from sabot.store.connection import Store
from sabot.store.keyspace import INCIDENTS, SYSTEM, Keys

Kind = Literal[
    "failed_sign_in", "store_outage", "workers_outage", "clock_change", "program_check", "program_mismatch"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
CURSOR = r"[0-9]{16}-[0-9a-f]{8}"
MAX_KEPT = 50_000


class Incident(msgspec.Struct, omit_defaults=True):
    kind: Kind
    at: int
    until: int | None = None
    reason: str | None = None
    count: int | None = None
    address: str | None = None
    key_id: str | None = None
    step_ms: int | None = None
    process: str | None = None
    digest: str | None = None
    expected: str | None = None
    # The address of the Redis server concerned. Operators are not shown it.
    server: str | None = None
    # Empty until it is stored.
    id: str = ""


class Incidents:
    """The incidents of one kind. Failed sign-ins are an operator's, and the other kinds are the deployment's."""

    def __init__(self, store: Store, kind: Kind, operator: str = "") -> None:
        is_own = kind == "failed_sign_in"
        self._key = Keys(operator).failed_sign_ins if is_own else f"{INCIDENTS}:{kind}"
        self._redis = store.topology.holder(operator if is_own else SYSTEM).redis

    def newest(self, limit: int, period_ms: tuple[int, int] | None = None, after: str = "") -> list[Incident]:
        start, end = map(_stamp, period_ms) if period_ms else ("0", "9")
        members = self._redis.zrevrangebylex(self._key, f"({min(end, after or end)}", f"[{start}", 0, limit)
        return list(map(_decode, members))

    def count(self) -> int:
        return int(self._redis.zcard(self._key))

    def revise(
        self, period_ms: tuple[int, int], change: Callable[[list[Incident]], Iterable[Incident]]
    ) -> None:
        """Atomically show `change` the incidents of a period, and store those that it returns, new or changed."""
        start, end = map(_stamp, period_ms)

        def attempt(transaction: Any) -> None:
            found = list(map(_decode, transaction.zrangebylex(self._key, f"[{start}", f"({end}")))
            transaction.multi()
            for each in change(found):
                name = each.id or f"{_stamp(each.at)}-{secrets.token_hex(4)}"
                stored = msgspec.json.encode(msgspec.structs.replace(each, id=""))
                transaction.zremrangebylex(self._key, f"[{name} ", f"({name}!")
                transaction.zadd(self._key, {f"{name} ".encode() + stored: 0})
            # By number and not by age, so that a clock that jumps forward deletes nothing.
            transaction.zremrangebyrank(self._key, 0, -MAX_KEPT - 1)

        self._redis.transaction(attempt, self._key)


def _stamp(at: int) -> str:
    return f"{max(at, 0):016}"


def _decode(member: bytes) -> Incident:
    name, _, stored = member.partition(b" ")
    return msgspec.structs.replace(msgspec.json.decode(stored, type=Incident), id=name.decode())
