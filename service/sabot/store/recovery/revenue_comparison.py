"""Compares the revenue and the journal with the log, while they go on following it."""

from collections.abc import Callable
from itertools import islice

import msgspec

from sabot.log.lines import Record
from sabot.log.times import parse_zone
from sabot.office.journal import entries_of
from sabot.office.revenue import LocalDays, Place, Revenue
from sabot.store.connection import Store
from sabot.store.derived.projector import OPEN, PLACES, Projector, decode_place
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import frozen_for
from sabot.store.log.streams import Stream
from sabot.store.recovery.comparison import Difference

_MOST_SUSPECTS = 100_000


class RevenueComparison:
    def __init__(self, store: Store, operator: str) -> None:
        self._store, self._operator = store, operator
        self._projector = Projector(store, operator)
        self._revenue = Revenue(LocalDays(parse_zone(self._projector.time_zone)))
        self._places: dict[str, Place] = {}
        self._entries: set[str] = set()

    def apply(self, stream: str, record: Record) -> None:
        self._revenue.fold(
            stream, self._places.get(stream) or self._places.setdefault(stream, Place()), [record]
        )
        self._entries.update(entries_of(stream, record))

    def _expected(self) -> dict[tuple[str, str], bytes]:
        return {name: msgspec.json.encode(sums) for name, sums in self._revenue.cells().items()}

    def _stored(self) -> dict[tuple[str, str], bytes]:
        redis, prefix = self._store.of(self._operator), self._projector.key("")
        parts = {key.decode().removeprefix(prefix) for key in redis.scan_iter(f"{prefix}*", 10_000, "hash")}
        return {
            (part, field.decode()): sums
            for part in parts - {PLACES, OPEN}
            for field, sums in redis.hscan_iter(prefix + part, count=5000)
        }

    def finish(self, show_progress: Callable[[], None]) -> list[Difference]:
        """Sums that differ are read again, atomically with how far the log is folded, and compared at that point."""
        # A frozen operator, such as one that is being restored, can neither fold nor serve them.
        if frozen_for(self._store, self._operator):
            return []
        while not self._projector.catch_up(1):
            show_progress()
        redis, journal = self._store.of(self._operator), Keys(self._operator).journal
        listed = {member.decode() for member, _ in redis.zscan_iter(journal, count=5000)}
        missing, expected, stored = self._entries - listed, self._expected(), self._stored()
        differing = (
            name for name in sorted(expected.keys() | stored.keys()) if expected.get(name) != stored.get(name)
        )
        suspects, reading = (
            list(islice(differing, _MOST_SUSPECTS)),
            redis.pipeline().hgetall(self._projector.key(PLACES)),
        )
        for part, field in suspects:
            reading.hget(self._projector.key(part), field)
        places, *replies = reading.execute()
        for name, place in (
            (name.decode(), place) for name, place in places.items() if not name.startswith(b" ")
        ):
            stream, after = Stream(self._store, self._operator, name), self._places.get(name, Place()).seq
            if after < (reached := decode_place(place).seq):
                for record in stream.records(after, min(reached, stream.size())):
                    self.apply(name, record)
        self._projector.require_unchanged()
        expected = self._expected()
        return [
            *(
                Difference(f"revenue:{name[0]}", name[1], _shown(expected.get(name)), _shown(reply))
                for name, reply in zip(suspects, replies, strict=True)
                if expected.get(name) != reply
            ),
            *(Difference("journal", entry, "an entry", None) for entry in sorted(missing)),
            *(Difference("journal", entry, None, "an entry") for entry in sorted(listed - self._entries)),
        ]


def _shown(sums: bytes | None) -> str | None:
    return sums.decode() if sums else None
