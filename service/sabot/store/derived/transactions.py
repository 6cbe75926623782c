"""Finds deposits, withdrawals and adjustments in the cashier stream, by player or by bet.

The index follows the log and is not written by the append, so it is also right for events that are older than the
index. It is one sorted set, which includes the `seq` that it has reached. If the key is lost, it is built again.
"""

import time

from sabot.errors import Code, Refusal
from sabot.house.events import TRANSACTIONS, Adjustment, CashierEvent
from sabot.log.lines import Record, event_of
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.bets import cursor_range
from sabot.store.keyspace import Keys
from sabot.store.log.streams import Stream, read_each

TRANSACTION_CURSOR = r"[0-9]{13}-[0-9]{16}"

_EVENTS_AT_ONCE = 2000
_READER_SECONDS = 3
# A worker leaves fewer new events than this to the next reader, who passes them in a moment.
_WORKER_LAG, _WORKER_SECONDS = 10_000, 0.1

# Sorts after every other member.
_REACHED = "~"
# Replaces the member ARGV[1], which says how far the index has reached, with the rest. The first call finds no key.
_EXTEND = """#!lua flags=allow-oom
if (redis.call('ZRANGE', KEYS[1], -1, -1)[1] or '~0') ~= ARGV[1] then return end
redis.call('ZREM', KEYS[1], ARGV[1])
for place = 2, #ARGV do redis.call('ZADD', KEYS[1], 0, ARGV[place]) end
"""


def cursor_of(record: Record) -> str:
    return f"{record.at:013}-{record.seq:016}"


class Transactions:
    def __init__(self, store: Store, operator: str) -> None:
        self._store, self._operator, self._key = store, operator, Keys(operator).transactions
        self._stream = Stream(store, operator, CASHIER)

    def keep_up(self) -> None:
        """Do a little of the indexing, so that no reader has much left to do."""
        self._extend(self._stream.size() - _WORKER_LAG, _WORKER_SECONDS)

    def read(
        self, owner: str, period_ms: tuple[int, int], after: str | None, limit: int, newest_first: bool
    ) -> list[Record]:
        """`owner` is `player` or `bet`, a space, and the id. A `limit` of -1 gives all."""
        if left := self._extend(self._stream.size(), _READER_SECONDS):
            raise Refusal(
                Code.STORE_UNAVAILABLE, f"{left} events of the cashier are still to be indexed; try again"
            )
        start, end = (f"({owner}\t{each}" for each in cursor_range(period_ms, after, newest_first))
        redis = self._store.of(self._operator)
        if newest_first:
            found = redis.zrevrangebylex(self._key, end, start, 0, limit)
        else:
            found = redis.zrangebylex(self._key, start, end, 0, limit)
        return read_each(self._store, self._operator, [(CASHIER, int(each[-16:])) for each in found])

    def _extend(self, through: int, seconds: float) -> int:
        """Index the events up to `through` or a little further. Returns how many are left when the time is up."""
        deadline, size = time.monotonic() + seconds, self._stream.size()
        while (reached := self._reached()) < through and time.monotonic() < deadline:
            last = min(reached + _EVENTS_AT_ONCE, size)
            members = [f"{_REACHED}{last}"]
            for record in self._stream.search(TRANSACTIONS, reached, last):
                members.append(f"player {event_of(record, CashierEvent).player_id}\t{cursor_of(record)}")
                if isinstance(record.event, Adjustment):
                    members.append(f"bet {record.event.bet}\t{cursor_of(record)}")
            self._store.of(self._operator).eval(_EXTEND, 1, self._key, f"{_REACHED}{reached}", *members)
        return max(through - reached, 0)

    def _reached(self) -> int:
        last = self._store.of(self._operator).zrange(self._key, -1, -1)
        return int(last[0][len(_REACHED) :]) if last else 0
