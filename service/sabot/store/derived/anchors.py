"""Keeps track of the streams that have grown, and appends their anchors.

Once the hash `anchored` exists, every append notes its streams' sizes in `unanchored` and schedules an anchor. So one
read gives the sizes of one instant, and an idle stream costs nothing.

In `anchored`, the field `anchors` is the `seq` of the latest event that needs a cosignature.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from sabot.errors import RebuildNeeded
from sabot.house.anchors import MAX_HEADS, Head, StreamsAnchored
from sabot.house.events import LogResumed
from sabot.log.streams import ANCHORS
from sabot.store.connection import Store
from sabot.store.derived.indexes import index_anchor_event
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Conflict, Spliced
from sabot.store.log.freeze import admit, require_generation
from sabot.store.log.streams import Stream
from sabot.store.notices import notify

# The name of the next anchor in its schedule; append.lua uses it too. The other names there are witnesses.
ANCHOR = "anchor"


class Anchoring(NamedTuple):
    """What an append to `anchors` is decided on."""

    operator: str
    generation: str
    epoch: int
    # The `seq` of the latest event that needs a cosignature. None until the operator is anchored.
    latest: int | None

    def append(self, store: Store) -> Append:
        append = Append(store, self.operator, self.generation)
        append.expect(append.keys.house, "epoch", str(self.epoch))
        return append


def read_anchoring(store: Store, operator: str) -> Anchoring | None:
    """Returns None if there is no such operator, and raises if it is frozen."""
    generation = require_generation(store, operator)
    if (epoch := admit(store, operator)) is None:
        return None
    return Anchoring(operator, generation, epoch, latest_anchor(store, operator))


def is_anchored(store: Store, operator: str) -> bool:
    return bool(store.of(operator).exists(Keys(operator).anchored))


def has_work(store: Store, operator: str) -> bool:
    return bool(store.of(operator).exists(Keys(operator).anchors_due))


def latest_anchor(store: Store, operator: str) -> int | None:
    # Read the stream first, in case the first anchor is being written right now.
    has_events = Stream(store, operator, ANCHORS).size() > 0
    latest = store.of(operator).hget(Keys(operator).anchored, ANCHORS)
    if has_events and latest is None:
        raise RebuildNeeded(operator, "the anchored sizes")
    return None if latest is None else int(latest)


def turn_on(store: Store, seen: Anchoring) -> None:
    """Make every later append note its streams. Raises `Conflict` if another process was first."""
    append = seen.append(store)
    append.expect_size(ANCHORS, 0, Conflict())
    append.write("HSET", append.keys.anchored, ANCHORS, "0")
    if seen.epoch > 1:
        # A verifier takes this stream to begin in epoch 1, and would refuse the cosignatures of a later one.
        append.event(ANCHORS, resumed := LogResumed(seen.epoch, "witnesses were turned on", None, False))
        index_anchor_event(append, resumed)
    append.commit()


def anchored_sizes(store: Store, operator: str) -> dict[str, int]:
    return _sizes(store.of(operator).hgetall(Keys(operator).anchored))


def note_growth(store: Store, operator: str, sizes: Mapping[str, int]) -> None:
    """Schedule an anchor of any of these streams whose growth no append has noted."""
    if not (anchored := anchored_sizes(store, operator)):
        return
    noting = store.of(operator).pipeline(transaction=False)
    for stream, size in sizes.items():
        if stream != ANCHORS and size > anchored.get(stream, 0):
            noting.hsetnx(Keys(operator).unanchored, stream, size)
    if noting.execute():
        schedule(store, operator, ANCHOR)


def read_growth(store: Store, operator: str) -> tuple[dict[str, int], list[str]]:
    """Return the noted sizes, and the streams among them that are larger than their latest anchor."""
    keys, redis = Keys(operator), store.of(operator)
    if not (noted := _sizes(redis.hgetall(keys.unanchored))):
        return {}, []
    anchored = zip(noted, redis.hmget(keys.anchored, list(noted)), strict=True)
    return noted, sorted(stream for stream, size in anchored if noted[stream] > int(size or 0))


def append_anchor(
    store: Store,
    seen: Anchoring,
    noted: Mapping[str, int],
    heads: Mapping[str, Head],
    witnesses: Iterable[str],
) -> None:
    """Anchor `heads`, and schedule a call to each witness. Raises `Conflict` after another anchor."""
    append, left = seen.append(store), iter(heads.items())
    append.expect(append.keys.anchored, ANCHORS, str(seen.latest))
    while some := dict(islice(left, MAX_HEADS)):
        append.event(ANCHORS, event := StreamsAnchored(some))
        index_anchor_event(append, event)
    for stream, size in noted.items():
        append.drop(append.keys.unanchored, stream, str(size))
    for witness in witnesses if heads else ():
        # A call that is under way, or waits after a failure, keeps its time.
        append.write("ZADD", append.keys.anchors_due, "NX", Spliced("", "at"), witness)
    append.commit()


def rest(store: Store, operator: str) -> None:
    """Take the next anchor off the schedule, unless a stream has grown meanwhile."""
    unschedule(store, operator, ANCHOR)
    if store.of(operator).exists(Keys(operator).unanchored):
        schedule(store, operator, ANCHOR)


def schedule(store: Store, operator: str, name: str) -> None:
    """Work that is already scheduled keeps its time."""
    due = Keys(operator).anchors_due
    if store.of(operator).zadd(due, {name: store.now_ms(operator)}, nx=True):
        notify(store, due)


def postpone(store: Store, operator: str, name: str, wait_ms: int) -> None:
    due = Keys(operator).anchors_due
    store.of(operator).zadd(due, {name: store.now_ms(operator) + wait_ms})
    notify(store, due, wait_ms)


def unschedule(store: Store, operator: str, name: str) -> None:
    store.of(operator).zrem(Keys(operator).anchors_due, name)


def _sizes(stored: dict[bytes, bytes]) -> dict[str, int]:
    return {stream.decode(): int(size) for stream, size in stored.items()}
