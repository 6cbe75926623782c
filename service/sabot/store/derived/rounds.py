"""Finds a table's rounds and shoes in its stream."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import msgspec

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.game.coup import MAX_COUP_CARDS
from sabot.game.rules import Rules
from sabot.game.shoe import mix_salt
from sabot.log.lines import Record, decode_line, endings_of, event_of
from sabot.log.streams import table_stream
from sabot.store.archive.round_index import PROJECTION, RoundIndex
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.streams import Stream
from sabot.table import events as e
from sabot.table.projection import RoundRecord, project
from sabot.table.state import Round

_ROUNDS_AT_ONCE = 100
_OUTLINE_REACH = 200
_SEEDS_SECONDS = 86_400
_decode_round = msgspec.json.Decoder(RoundRecord).decode


class _LatestRound(msgspec.Struct):
    round: Round = Round(0, "over")


_decode_latest = msgspec.json.Decoder(_LatestRound).decode


class Span(NamedTuple):
    """The `seq` at which a round opened, closed and ended."""

    opened: int
    closed: int | None
    ended: int | None


class ShoeRecord(NamedTuple):
    shoe: int
    status: Literal["waiting", "live", "retired"]
    commitment: str
    committed_at: int
    committed_seq: int
    salt: str | None
    first_round: int | None
    last_round: int | None
    retired_seq: int | None
    retire_reason: str | None
    seed: str | None


class Rounds:
    def __init__(self, store: Store, operator: str, table_id: str) -> None:
        self.stream = Stream(store, operator, table_stream(table_id))
        self._store = store
        self._table_id = table_id
        self._keys = Keys(operator)
        self._archived = RoundIndex(store, operator, table_id)

    def span(self, number: int) -> Span | None:
        """Return a round's span, or None if the round has not been opened."""
        # Read the table's state first. Every landmark that the state implies is then already written.
        state = self._store.of(self._keys.operator).hget(self._keys.table(self._table_id), "state")
        opened, closed, ended = self._index(f"opened:{number}", f"closed:{number}", f"ended:{number}")
        if state and number <= (latest := _decode_latest(state).round).number:
            phase = latest.phase if number == latest.number else "over"
            if not (opened and {"open": opened, "closed": closed, "over": ended}[phase]):
                raise self._lost(f"round {number}")
        return Span(opened, closed, ended) if opened else None

    def require_span(self, number: int) -> Span:
        if span := self.span(number):
            return span
        if self.stream.size() == 0:
            raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {self._table_id}", "table")
        raise Refusal(Code.ROUND_NOT_FOUND, f"table {self._table_id} has no round {number}", "round")

    def read(self, numbers: Sequence[int]) -> list[RoundRecord]:
        """Read rounds from their projections. A round that has no projection yet is replayed from the stream."""
        stored = self._projections(numbers) if numbers else []
        return [
            _decode_round(projected) if projected else self.replay(self.require_span(number))
            for number, projected in zip(numbers, stored, strict=True)
        ]

    def replay(self, span: Span) -> RoundRecord:
        """Build a round's record from the stream.

        This reads only a few events however many bets there are, because a coup's beacon, cards and result are
        adjacent.
        """
        first = self.stream.record(span.opened)
        record = RoundRecord(event_of(first, e.RoundOpened), first.at)
        later = [self.stream.record(span.closed)] if span.closed else []
        if span.ended:
            before = max(span.closed or span.opened, span.ended - MAX_COUP_CARDS - 2)
            later += self.stream.records(before, span.ended)
        for each in later:
            record = project(record, each.event, each.at)
        if record.winner and not span.closed:
            raise self._lost(f"round {record.opened.round}")
        return record

    def of_shoe(self, shoe: int, latest: int) -> Iterator[RoundRecord]:
        """Yield a shoe's rounds. `latest` is the number of the table's latest round."""
        (before,) = self._index(f"rounds_before:{shoe}")
        for first in range(latest + 1 if before is None else before + 1, latest + 1, _ROUNDS_AT_ONCE):
            for record in self.read(list(range(first, min(first + _ROUNDS_AT_ONCE, latest + 1)))):
                if record.opened.shoe != shoe:
                    return
                yield record

    def outline(self, span: Span) -> list[Record]:
        """Return a round's opening and the events from its close to its end. A long run omits its middle."""
        found = [self.stream.record(span.opened)]
        if first := span.closed or span.ended:
            # If the round had not ended, stop at its close: cards may have been appended since `span` was read.
            last = span.ended or first
            middle = min(first + _OUTLINE_REACH, last)
            found += self.stream.records(first - 1, middle)
            found += self.stream.records(max(middle, last - _OUTLINE_REACH), last)
        return found

    def settlement(self, number: int) -> Record | None:
        (seq,) = self._index(f"settled:{number}")
        return self.stream.record(seq) if seq else None

    def last_bets(self, after: int, through: int, limit: int) -> list[Record]:
        """The bets placed in a stretch of the stream, newest first."""
        lines = islice(self.stream.backwards(through), max(through - after, 0))
        ending = endings_of(e.BetPlaced)
        return list(map(decode_line, islice((line for line in lines if line.endswith(ending)), limit)))

    def shoe(self, shoe: int, latest: int) -> ShoeRecord:
        """Describe a committed shoe. `latest` is the number of the table's latest round."""
        shuffled, retired, before, last = self._index(
            f"shuffled:{shoe}", f"retired:{shoe}", f"rounds_before:{shoe}", f"rounds_before:{shoe + 1}"
        )
        played = range(0) if before is None else range(before + 1, (latest if last is None else last) + 1)
        if retired and last is None:
            # The next shoe was never shuffled, but a later one may have been.
            played = played[: bisect_left(played, True, key=lambda n: self.read([n])[0].opened.shoe > shoe)]
        committed = self._landmark(f"committed:{shoe}")
        end = event_of(self.stream.record(retired), e.ShoeRetired) if retired else None
        return ShoeRecord(
            shoe=shoe,
            status="retired" if retired else "live" if shuffled else "waiting",
            commitment=event_of(committed, e.ShoeCommitted).commitment,
            committed_at=committed.at,
            committed_seq=committed.seq,
            salt=event_of(self.stream.record(shuffled), e.ShoeShuffled).salt if shuffled else None,
            first_round=played[0] if played else None,
            last_round=played[-1] if played else None,
            retired_seq=retired,
            retire_reason=end.reason if end else None,
            seed=end.seed if end else None,
        )

    def projection(self, number: int) -> RoundRecord | None:
        """Return a round's stored projection, or None if it is missing or cannot be decoded."""
        try:
            return _decode_round(self._projections([number])[0] or b"")
        except msgspec.DecodeError:
            return None

    def during(self, numbers: range, start: int, end: int) -> range:
        """Narrow `numbers` to the rounds that were in progress between `start` (inclusive) and `end` (exclusive)."""
        first = bisect_left(numbers, True, key=lambda n: (self.read([n])[0].ended_at or start) >= start)
        return numbers[first : bisect_left(numbers, True, key=lambda n: self.read([n])[0].opened_at >= end)]

    def extent_of_shoes(self, first: int, last: int, latest: int) -> tuple[int, int | None]:
        """Return the range of `seq` that covers the whole shoes of the rounds `first` to `last`.

        The range starts at the first shoe's commitment. It ends where the last shoe is retired and all its rounds
        are paid. The end is None if that has not happened yet.
        """
        first_shoe, last_shoe = (record.opened.shoe for record in self.read([first, last]))
        (retired,) = self._index(f"retired:{last_shoe}")
        # Update `latest`, because the shoe may have had more rounds before it was retired.
        while self.span(latest + 1):
            latest += 1
        *_, final = self.of_shoe(last_shoe, latest)
        (settled,) = self._index(f"settled:{final.opened.round}")
        # Without its late payouts, the slice would show a bet as never paid.
        repaired = self._store.of(self._keys.operator).hgetall(self._keys.repaired(self._table_id))
        first_round = self.shoe(first_shoe, latest).first_round or first
        late = [
            int(seq) for number, seq in repaired.items() if first_round <= int(number) <= final.opened.round
        ]
        return self.shoe_span(first_shoe)[0], max(retired, settled, *late) if retired and settled else None

    def shoe_span(self, shoe: int) -> tuple[int, int]:
        """Return the `seq` of a played shoe's commitment and of its shuffle."""
        return self._landmark(f"committed:{shoe}").seq, self._landmark(f"shuffled:{shoe}").seq

    def seed_hashes(self, opened: e.RoundOpened) -> list[str]:
        """Return the hashes of the client seeds of a round's shoe. The kept ones count only if they give its salt."""
        kept = self._store.of(self._keys.operator).get(self._keys.shuffled_seeds(opened.commitment)) or b""
        hashes = [kept[at : at + 32] for at in range(0, len(kept), 32)]
        if mix_salt(bytes.fromhex(opened.commitment), hashes).hex() == opened.salt:
            return [each.hex() for each in hashes]
        found = self.search_seed_hashes(opened.shoe, self.shoe_span(opened.shoe)[1])
        self.keep_seed_hashes(opened.commitment, found)
        return found

    def keep_seed_hashes(self, commitment: str, hashes: list[str]) -> None:
        if hashes:
            key = self._keys.shuffled_seeds(commitment)
            self._store.of(self._keys.operator).set(key, bytes.fromhex("".join(hashes)), ex=_SEEDS_SECONDS)

    def search_seed_hashes(self, shoe: int, through: int) -> list[str]:
        """Return the hashes of a shoe's client seeds up to the event `through`.

        This is slow: it scans every event since the shoe's commitment, which includes the previous shoe's play.
        """
        found = self.stream.search([e.ClientSeedAdded], self._landmark(f"committed:{shoe}").seq, through)
        return [event_of(each, e.ClientSeedAdded).seed_hash for each in found]

    def rules(self, shoe: int) -> Rules:
        return event_of(self._landmark(f"shuffled:{shoe}"), e.ShoeShuffled).rules

    def committed_line(self, shoe: int) -> bytes:
        return self._landmark(f"committed:{shoe}").line

    def opened_line(self, number: int) -> bytes:
        return self._landmark(f"opened:{number}").line

    def _landmark(self, name: str) -> Record:
        (seq,) = self._index(name)
        if seq is None:
            raise self._lost(name)
        return self.stream.record(seq)

    def _lost(self, what: str) -> RebuildNeeded:
        return RebuildNeeded(self._keys.operator, f"the position of {what} at table {self._table_id}")

    def _index(self, *names: str) -> list[int | None]:
        found = self._store.of(self._keys.operator).hmget(self._keys.landmarks(self._table_id), names)
        return [int(seq) if seq else None for seq in self._archived.fill(names, found)]

    def _projections(self, numbers: Sequence[int]) -> list[bytes | None]:
        found = self._store.of(self._keys.operator).hmget(self._keys.rounds(self._table_id), numbers)
        return self._archived.fill([f"{PROJECTION}:{number}" for number in numbers], found)
