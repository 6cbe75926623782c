"""Moves finished, checkpointed history out of Redis."""

import time

from sabot.app.service import Service
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import Tree
from sabot.log.proofs import check_consistency, prove_consistency
from sabot.log.streams import table_of, table_stream
from sabot.store.archive.segments import Segments
from sabot.store.connection import Store
from sabot.store.derived.move_indexes import move_indexes
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.settlement import read_progress
from sabot.store.derived.tables import Snapshot, load_table
from sabot.store.log.freeze import admit
from sabot.store.log.merkle import StoredTree, nodes_within
from sabot.store.log.streams import RESTING_PER_SWEEP, Stream, lengths_in_redis

# An own table that has rested this long leaves Redis, but for its state and its last event.
REST_MS = 86_400_000


def streams_to_archive(service: Service, operator: str) -> list[str]:
    """List the streams that have a whole segment in Redis, and finished or rested tables with more than one event."""

    def is_over(stream: str) -> bool:
        table_id = table_of(stream)
        return table_id is not None and _is_over(service.store, load_table(service.store, operator, table_id))

    return [
        stream
        for stream, length in lengths_in_redis(service.store, operator, RESTING_PER_SWEEP).items()
        if length > service.settings.archive_events or (length > 1 and is_over(stream))
    ]


def _is_over(store: Store, seen: Snapshot) -> bool:
    """Whether the table has no more play, or as an own table none to expect soon."""
    if (table := seen.table).player_id:
        stream = Stream(store, seen.operator, table_stream(table.id))
        return table.round.phase == "over" and stream.record(stream.size()).at < seen.now - REST_MS
    return table.status == "closed" and not (table.live_shoe or table.next_shoe)


def archive_stream(service: Service, operator: str, stream: str, deadline: float = float("inf")) -> int:
    """Move a stream's old events to the archive, and return how many were moved.

    The last event always stays in Redis, because the next `seq` is calculated from it.
    """
    store, length = service.store, service.settings.archive_events
    admit(store, operator)
    note, segments = StoredTree(store, operator, stream).note(), Segments(store, operator, stream)
    if note is None:
        return 0
    _, size, root = SignedCheckpoint.parse(note).checkpoint
    table_id, start = table_of(stream), (done := segments.size())
    needed_from = _needed_from(store, operator, table_id) if table_id else size
    end = size - 1 if needed_from is None else (min(needed_from, size) - 1) // length * length
    while done < end and time.monotonic() < deadline:
        last, stored = min(done - done % length + length, end), StoredTree(store, operator, stream)
        lines, tree = stored.stream.page(done, last - done), Tree(done, stored.edge(done))
        tree.extend(lines)
        proof = prove_consistency(stored.subtree, last, size)
        if not check_consistency(last, tree.root(), size, root, proof):
            raise LookupError(
                f"events {done + 1} to {last} of {operator}/{stream} are not those that were signed"
            )
        segment = segments.write(done + 1, lines)
        if table_id:
            move_indexes(store, operator, table_id, last)
        admit(store, operator)
        segments.take_over(segment, nodes_within(segment))
        done = last
    return done - start


def _needed_from(store: Store, operator: str, table_id: str) -> int | None:
    """Return the `seq` of the first event that play may still read, or None if play at the table is over.

    Events from there on stay in Redis, so that play never waits for the archive.
    """
    seen = load_table(store, operator, table_id)
    settled, rounds = read_progress(store, operator, table_id).round - 1, Rounds(store, operator, table_id)
    if settled == seen.table.round.number and _is_over(store, seen):
        return None
    return rounds.shoe_span(rounds.read([settled])[0].opened.shoe)[0] if settled else 1
