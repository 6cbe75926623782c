"""The events of the `anchors` stream, which is the only stream that witnesses cosign."""

from typing import Annotated

from msgspec import Meta

from sabot.event import Event, Value
from sabot.ids import Hash, Ordinal

MAX_HEADS = 1000
# A cosignature is logged within this many events of its checkpoint, so a verifier need not remember every root.
MAX_COSIGNED_LAG = 4096


class Head(Value, frozen=True):
    size: Ordinal
    root: Hash


class StreamsAnchored(Event, frozen=True):
    """The streams that have grown since they were last anchored, by name."""

    type = "streams_anchored"
    streams: Annotated[dict[str, Head], Meta(min_length=1, max_length=MAX_HEADS)]


class AnchorsCosigned(Event, frozen=True):
    """An earlier checkpoint of this stream, as a note with the house's signature and one or more cosignatures."""

    type = "anchors_cosigned"
    checkpoint: str


ANCHOR_EVENTS: tuple[type[Event], ...] = (StreamsAnchored, AnchorsCosigned)
