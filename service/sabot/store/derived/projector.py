"""Keeps the revenue and the journal up with the log.

They follow the log and are not written by the append, so bets do not pay for them, and they are also right for
events that are older than they are. Workers keep them close, and a reader folds the rest. Each step writes its sums
together with how far it has read, and conflicts with any other step, so no event counts twice.

The revenue is counted in the operator's present time zone. After a change of zone it is counted again, under other
keys.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from sabot.errors import Code, Refusal
from sabot.log.lines import Record, decode_line, decode_lines
from sabot.log.streams import ANCHORS
from sabot.log.times import parse_zone
from sabot.office.journal import entries_of
from sabot.office.revenue import LocalDays, Open, Place, Revenue, added, open_name
from sabot.store.connection import Store
from sabot.store.derived.usage import read_days
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Conflict
from sabot.store.log.freeze import require_generation
from sabot.store.log.streams import Stream, seq_of, shared_streams

READER_SECONDS = 3
# The parts that hold no sums.
PLACES, OPEN = "places", "open"
# Fields of `PLACES`, beside the streams. No own table has an unread event from before the time in the second.
VERSION, OWN_TABLES_READ = " version", " own"

_EVENTS_AT_ONCE = 1000
_STREAMS_AT_ONCE = 1000

decode_place = msgspec.json.Decoder(Place).decode
decode_sums = msgspec.json.Decoder(list[int]).decode
_decode_open = msgspec.json.Decoder(Open).decode


def _encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Projector:
    def __init__(self, store: Store, operator: str) -> None:
        self._store, self._operator, self._keys = store, operator, Keys(operator)
        self._generation = require_generation(store, operator)
        self.time_zone = read_days(store, operator).time_zone

    def key(self, part: str) -> str:
        return self._keys.revenue(self.time_zone, part)

    def require_current(self) -> None:
        """Fold what a worker has not, or refuse if that takes too long."""
        if not self.catch_up(READER_SECONDS):
            raise Refusal(
                Code.CATCHING_UP,
                "the log is still being counted, as after a rebuild or a change of time zone; try again",
            )

    def require_unchanged(self) -> None:
        """Call after reading, because what was read during a rebuild may be incomplete."""
        require_generation(self._store, self._operator, self._generation)

    def catch_up(self, seconds: float, only: str | None = None) -> bool:
        """Fold the events that the log has now, or `only` one stream's. Returns False if the time was up first."""
        deadline, redis = time.monotonic() + seconds, self._store.of(self._operator)
        if only:
            return self._fold_all([only], deadline)
        now = self._store.now_ms(self._operator)
        if not self._fold_all(
            [name for name in shared_streams(self._store, self._operator) if name != ANCHORS], deadline
        ):
            return False
        since = int(redis.hget(self.key(PLACES), OWN_TABLES_READ) or 0)
        own = redis.zrangebyscore(self._keys.own_tables, since, "+inf", withscores=True)
        for start in range(0, len(own), _STREAMS_AT_ONCE):
            end = start + _STREAMS_AT_ONCE
            if not self._fold_all([name.decode() for name, _ in own[start:end]], deadline):
                return False
            append = Append(self._store, self._operator, self._generation)
            append.write(
                "HSET",
                self.key(PLACES),
                OWN_TABLES_READ,
                str(min([now, *(int(at) for _, at in own[end : end + 1])])),
            )
            append.commit()
        return True

    def _fold_all(self, names: list[str], deadline: float) -> bool:
        reading = self._store.of(self._operator).pipeline(transaction=False).hmget(self.key(PLACES), names)
        for name in names:
            reading.xrevrange(self._keys.stream(name), count=1)
        places, *lasts = reading.execute()
        for name, place, size in zip(names, places, map(seq_of, lasts), strict=True):
            reached = decode_place(place or b"{}").seq
            while reached < size:
                if time.monotonic() >= deadline:
                    return False
                with suppress(Conflict):
                    reached = self._step(name, size)
        return True

    def _step(self, name: str, size: int) -> int:
        """Fold a stream's next events, and return the `seq` reached."""
        version, stored = self._store.of(self._operator).hmget(self.key(PLACES), VERSION, name)
        if (place := decode_place(stored or b"{}")).seq >= size:
            return size
        pages = Stream(self._store, self._operator, name).pages(
            place.seq, min(place.seq + _EVENTS_AT_ONCE, size)
        )
        records = [each for page in pages for each in decode_lines(page) or map(decode_line, page)]
        revenue, was_open = Revenue(LocalDays(parse_zone(self.time_zone))), self._read_open(records)
        revenue.open = dict(was_open)
        revenue.fold(name, place, records)

        append = Append(self._store, self._operator, self._generation)
        append.expect(self.key(PLACES), VERSION, (version or b"").decode())
        append.write("HSET", self.key(PLACES), VERSION, str(int(version or 0) + 1), name, _encode(place))
        for part, fields in self._summed(revenue.cells()):
            append.write("HSET", self.key(part), *fields)
        if revenue.open:
            append.write(
                "HSET",
                self.key(OPEN),
                *(it for key, each in revenue.open.items() for it in (key, _encode(each))),
            )
        if ended := was_open.keys() - revenue.open.keys():
            append.write("HDEL", self.key(OPEN), *ended)
        for record in records:
            for entry in entries_of(name, record):
                append.write("ZADD", self._keys.journal, "0", entry)
        append.commit()
        return place.seq

    def _read_open(self, records: list[Record]) -> dict[str, Open]:
        names = list(set(filter(None, map(open_name, records))))
        stored = self._store.of(self._operator).hmget(self.key(OPEN), names) if names else []
        return {name: _decode_open(each) for name, each in zip(names, stored, strict=True) if each}

    def _summed(self, cells: Mapping[tuple[str, str], list[int]]) -> Iterator[tuple[str, list[str]]]:
        """Each part, with its fields and their new values in turn. Redis cannot add sums that pass 64 bits."""
        by_part, reading = dict[str, list[str]](), self._store.of(self._operator).pipeline(transaction=False)
        for part, field in cells:
            by_part.setdefault(part, []).append(field)
        for part, fields in by_part.items():
            reading.hmget(self.key(part), fields)
        for (part, fields), stored in zip(by_part.items(), reading.execute(), strict=True):
            sums = (
                added(each and decode_sums(each), cells[part, field])
                for field, each in zip(fields, stored, strict=True)
            )
            yield (
                part,
                [it for field, each in zip(fields, sums, strict=True) for it in (field, _encode(each))],
            )

    def read_part(self, part: str) -> Iterator[tuple[str, list[int]]]:
        # A scan can give a field twice.
        found = dict(self._store.of(self._operator).hscan_iter(self.key(part), count=5000))
        return ((field.decode(), decode_sums(sums)) for field, sums in found.items())
