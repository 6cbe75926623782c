"""Compares an operator's derived keys with its log. It only reads, and play may continue meanwhile.

This finds losses that placing a bet cannot notice. For example, a player whose exclusion was lost looks like a
player who has none.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sabot.log.lines import Record
from sabot.log.streams import HOUSE, table_of
from sabot.store.archive.round_index import RoundIndex
from sabot.store.connection import Store
from sabot.store.derived.rounds import Rounds
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import UNLOGGED_FIELDS, require_generation
from sabot.store.log.streams import PAGE, Stream, sizes_at_one_instant
from sabot.store.recovery.derivation import Derivation
from sabot.table.days import DAY_MS

# Hashes that change. They are compared field by field.
_COMPARED = (
    "accounts",
    "anchored",
    "approvals",
    "client-seeds",
    "debits",
    "house",
    "owed",
    "protection",
    "tallies",
    "unpaid",
    "usage",
)
# Indexes that only grow until they are archived. Each entry must exist.
_INDEXES = ("bets", "history", "landmarks", "retry", "tables")
_PROBES = {"HSET": "HEXISTS", "ZADD": "ZSCORE", "SET": "EXISTS"}
_MOST_SUSPECTS = 100_000


class Difference(NamedTuple):
    # The key without its operator, such as `accounts:ann`.
    name: str
    field: str
    expected: str | None
    stored: str | None


class Comparison:
    def __init__(self, store: Store, operator: str, bet_key_ms: int) -> None:
        self._store, self._operator, self._keys = store, operator, Keys(operator)
        self._generation, now = require_generation(store, operator), store.now_ms(operator)
        self._derivation = Derivation(operator, self._take, bet_key_ms, now)
        self._usage_days = {self._keys.usage(now // DAY_MS - back) for back in range(-1, 31)}
        self._expected = defaultdict[str, dict[str, str]](dict)
        self._sizes: dict[str, int] = {}
        self._stream, self._archived_to = "", 0
        # Each probe is a command that must find an entry, the `seq` that wrote the entry, and the entry's expiry.
        self._probes: list[tuple[tuple[str, ...], int, int]] = []
        self._missing: list[Difference] = []
        self.accounts = 0

    def apply(self, stream: str, record: Record) -> None:
        if stream != self._stream or len(self._probes) >= PAGE:
            self._probe()
            self._stream = stream
            self._archived_to = self._indexes_archived_to()
        self._derivation.apply(stream, record)
        self._sizes[stream] = record.seq

    def _is_compared(self, key: str) -> bool:
        if (kind := Keys.kind_of(key)) == "debits":
            return key in (self._keys.debits, self._keys.debit_states)
        return key in self._usage_days if kind == "usage" else kind in _COMPARED

    def _take(self, command: str, key: str, *arguments: str) -> None:
        if self._is_compared(key):
            fields = self._expected[key]
            if command in ("HSET", "HINCRBY"):
                name, value = arguments
                fields[name] = value if command == "HSET" else str(int(fields.get(name, 0)) + int(value))
            elif command in ("HDEL", "DEL"):
                fields.pop(arguments[0], None) if arguments else fields.clear()
        elif (kind := Keys.kind_of(key)) in _INDEXES and self._stream:
            seq = self._derivation.record.seq
            if kind == "retry":
                self._probes.append((("EXISTS", key), 0, int(arguments[2]) if arguments[1:] else 0))
            elif seq > self._archived_to and not getattr(self._derivation.record.event, "late", False):
                self._probes.append(((_PROBES[command], key, arguments[command == "ZADD"]), seq, 0))

    def _indexes_archived_to(self) -> int:
        if not (table_id := table_of(self._stream)):
            return 0
        last = RoundIndex(self._store, self._operator, table_id).last("rounds")
        settled = Rounds(self._store, self._operator, table_id).settlement(last) if last else None
        return settled.seq if settled else 0

    def _probe(self) -> None:
        asking = self._store.of(self._operator).pipeline(transaction=False)
        for command, _, _ in self._probes:
            asking.execute_command(*command)
        replies = zip(self._probes, asking.execute(), strict=True)
        # A member of a sorted set is found with the score 0.0.
        missing = [probe for probe, reply in replies if not reply and not isinstance(reply, float)]
        now, archived_to = self._store.now_ms(self._operator), self._indexes_archived_to()
        for (_, key, *field), seq, expires_at in missing[: max(PAGE - len(self._missing), 0)]:
            if not (0 < seq <= archived_to or 0 < expires_at <= now):
                self._missing.append(Difference(key.partition("}:")[2], "".join(field), "an entry", None))
        self._probes = []

    def finish(self) -> list[Difference]:
        """Return the differences.

        Play may have changed a value during the comparison. So each value that differs is read again, atomically
        with the stream sizes, and compared with the log up to those sizes.
        """
        self._probe()
        self._stream = ""
        self._derivation.finish()
        stored = dict(self._stored())
        self.accounts = sum(name.endswith(":balance") for fields in stored.values() for name in fields)
        differing = (
            ("HGET", key, name)
            for key in sorted(stored.keys() | self._expected.keys())
            for name in sorted(stored.get(key, {}).keys() | self._expected[key].keys())
            if not _agree(self._expected[key].get(name), stored.get(key, {}).get(name))
            and not (key == self._keys.house and name.encode() in UNLOGGED_FIELDS)
        )
        suspects = list(islice(differing, _MOST_SUSPECTS))
        _, sizes, replies = sizes_at_one_instant(self._store, self._operator, suspects)
        for name, size in sorted(sizes.items(), key=lambda each: each[0] != HOUSE):
            for record in Stream(self._store, self._operator, name).records(self._sizes.get(name, 0), size):
                self._derivation.apply(name, record)
        self._derivation.finish()
        require_generation(self._store, self._operator, self._generation)
        found = (
            Difference(key.partition("}:")[2], name, self._expected[key].get(name), reply and reply.decode())
            for (_, key, name), reply in zip(suspects, replies, strict=True)
        )
        return [each for each in found if not _agree(each.expected, each.stored)] + self._missing

    def _stored(self) -> Iterator[tuple[str, dict[str, str]]]:
        redis = self._store.of(self._operator)
        keys = filter(
            self._is_compared, map(bytes.decode, redis.scan_iter(self._keys.everything, 10_000, "hash"))
        )
        while some := list(islice(keys, PAGE)):
            reading = redis.pipeline(transaction=False)
            for key in some:
                reading.hscan(key, count=PAGE)
            for key, (more, fields) in zip(some, reading.execute(), strict=True):
                pairs = redis.hscan_iter(key, count=PAGE) if more else fields.items()
                yield key, {name.decode(): value.decode() for name, value in pairs}


def _agree(expected: str | None, stored: str | None) -> bool:
    """A sum of zero is the same as none."""
    return (expected or "0") == (stored or "0")
