"""How far each witness has cosigned an operator's anchors. If this is lost, the witness's 409 tells it again."""

from contextlib import suppress

import msgspec

from sabot.event import Value
from sabot.house.anchors import MAX_COSIGNED_LAG, AnchorsCosigned
from sabot.log.streams import ANCHORS
from sabot.remote.witnesses import Trouble
from sabot.store.connection import Store
from sabot.store.derived.anchors import Anchoring
from sabot.store.keyspace import Keys


class Place(Value, frozen=True):
    # The checkpoint of its latest logged cosignature.
    epoch: int = 0
    size: int = 0
    # How many calls in a row have failed, and why the last one did.
    failures: int = 0
    trouble: Trouble | None = None
    detail: str = ""
    # When it last turned out to hold less than it had cosigned.
    forgot_at: int | None = None
    # How far its clock was ahead of the store's at that cosignature.
    ahead_ms: int = 0

    def size_in(self, epoch: int) -> int:
        return self.size if self.epoch == epoch else 0


def read_places(store: Store, operator: str, witnesses: list[str]) -> dict[str, Place]:
    stored = store.of(operator).hmget(Keys(operator).witnesses, witnesses) if witnesses else []
    return dict(zip(witnesses, map(_decode, stored), strict=True))


def _decode(stored: bytes | None) -> Place:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(stored or b"{}", type=Place)
    return Place()


def save_place(store: Store, operator: str, witness: str, place: Place) -> None:
    store.of(operator).hset(Keys(operator).witnesses, witness, msgspec.json.encode(place))


def append_cosignature(store: Store, seen: Anchoring, witness: str, note: str, place: Place) -> None:
    """Log a cosigned checkpoint. Raises `Conflict` if it is of an earlier epoch by now, or too old to be logged."""
    append = seen.append(store)
    append.expect_shorter(ANCHORS, place.size + MAX_COSIGNED_LAG)
    append.event(ANCHORS, AnchorsCosigned(note))
    append.write("HSET", append.keys.witnesses, witness, msgspec.json.encode(place).decode())
    append.commit()
