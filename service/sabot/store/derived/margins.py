"""How far a slice must reach on each side, so that a verifier can check all of the events in its middle."""

from sabot.house.anchors import StreamsAnchored
from sabot.house.events import LogResumed
from sabot.log.cosignatures import MAX_UNWITNESSED_MS
from sabot.log.lines import event_of
from sabot.log.streams import ANCHORS, table_of
from sabot.store.connection import Store
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import load_table
from sabot.store.log.streams import Stream, count_early


def widened(store: Store, stream: Stream, first_seq: int, last_seq: int, size: int) -> tuple[int, int]:
    """The first and last `seq` to export, of a stream with `size` events.

    The event on either side shows that a period was cut at the right place. An idle table needs no events.
    """
    if first_seq > last_seq and _is_at_rest(store, stream, last_seq, size):
        return first_seq, last_seq
    firsts, lasts = [max(first_seq - 1, 1)], [last_seq + 1]
    if stream.name == ANCHORS:
        # The anchors and cosignatures of the period's last events come after the period.
        if last_seq < size:
            lasts.append(stream.size_before(stream.record(last_seq + 1).at + MAX_UNWITNESSED_MS, size))
    elif first_seq <= last_seq:
        lasts.append(_anchored_size(Stream(store, stream.operator, ANCHORS), stream, last_seq))
    if table_id := table_of(stream.name):
        first, last = _whole_shoes(store, stream.operator, table_id, first_seq, last_seq)
        firsts.append(first)
        lasts.append(last or size)
    return min(firsts), min(max(lasts), size)


def _is_at_rest(store: Store, stream: Stream, seq: int, size: int) -> bool:
    """Whether this is a table that holds no stakes after this event, and whose next events were not lost."""
    if not (table_id := table_of(stream.name)):
        return False
    following = stream.record(seq + 1).event if seq < size else None
    if isinstance(following, LogResumed) and following.events_lost:
        return False
    rounds = Rounds(store, stream.operator, table_id)
    latest = load_table(store, stream.operator, table_id).table.round.number
    last = count_early(latest, lambda number: rounds.require_span(number).opened > seq)
    return not last or ((settled := rounds.settlement(last)) is not None and settled.seq <= seq)


def _anchored_size(anchors: Stream, stream: Stream, seq: int) -> int:
    """The size in the first anchor that holds this event, or 0 if none came in time to vouch for it."""
    if not (count := anchors.size()):
        return 0
    at = stream.record(seq).at
    through = anchors.size_before(at + MAX_UNWITNESSED_MS, count)
    for record in anchors.search([StreamsAnchored], anchors.size_before(at, through), through):
        head = event_of(record, StreamsAnchored).streams.get(stream.name)
        if head and head.size >= seq:
            return head.size
    return 0


def _whole_shoes(
    store: Store, operator: str, table_id: str, first_seq: int, last_seq: int
) -> tuple[int, int | None]:
    """The shoes of each round that these events deal or pay. The end is None if the last shoe is not over."""
    rounds = Rounds(store, operator, table_id)
    latest = load_table(store, operator, table_id).table.round.number
    last = count_early(latest, lambda number: rounds.require_span(number).opened > last_seq)
    if not last:
        return 1, last_seq + 1
    opened = count_early(last, lambda number: rounds.require_span(number).opened >= first_seq)
    settled = count_early(
        opened, lambda number: not (end := rounds.settlement(number)) or end.seq >= first_seq
    )
    start, end = rounds.extent_of_shoes(max(min(settled + 1, opened), 1), last, latest)
    return start if opened else 1, end
