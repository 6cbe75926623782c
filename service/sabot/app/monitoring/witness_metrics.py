"""How far behind each witness is with one operator, and why."""

from collections.abc import Iterable
from typing import NamedTuple

from sabot.log.streams import ANCHORS
from sabot.remote.witnesses import Trouble
from sabot.store.connection import Store
from sabot.store.derived.anchors import anchored_sizes
from sabot.store.health.vitals import Positions, oldest_beyond
from sabot.store.unlogged.witnesses import read_places

_FORGOT_MS = 86_400_000


class WitnessVitals(NamedTuple):
    # Age of the oldest event, or of the oldest anchor, that it has not cosigned.
    lag_seconds: float
    trouble: Trouble | None
    detail: str
    # Whether it has turned out, within the last day, to hold less than it had cosigned.
    has_forgotten: bool
    ahead_ms: int


def witness_vitals(
    store: Store, operator: str, found: Positions, labels: Iterable[str]
) -> dict[str, WitnessVitals]:
    if not (places := read_places(store, operator, list(labels))):
        return {}
    covered, vitals = anchored_sizes(store, operator), {}
    sizes = found.sizes | {ANCHORS: covered.get(ANCHORS, 0)}
    for label, place in places.items():
        oldest = oldest_beyond(store, operator, sizes, covered | {ANCHORS: place.size_in(found.history[1])})
        has_forgotten = place.forgot_at is not None and found.now - place.forgot_at < _FORGOT_MS
        vitals[label] = WitnessVitals(
            found.age(oldest), place.trouble, place.detail, has_forgotten, place.ahead_ms
        )
    return vitals
