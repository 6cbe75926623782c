"""An event in its envelope: one line of canonical JSON."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

from sabot.event import Event, Value
from sabot.house.anchors import ANCHOR_EVENTS
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, LogResumed
from sabot.ids import Count, Ordinal
from sabot.table.events import TABLE_EVENTS

Data = TypeVar("Data")
E = TypeVar("E", bound=Event)


class Ledger(Value, frozen=True):
    balance: Count
    entry: Ordinal


class _Envelope(Value, Generic[Data], frozen=True):
    at: Count
    data: Data
    seq: Ordinal
    type: str
    ledger: Ledger | None = None


class Record(msgspec.Struct, frozen=True, gc=False):
    """An event as the log holds it."""

    seq: int
    at: int
    event: Event
    ledger: Ledger | None
    line: bytes

    @property
    def balance(self) -> int:
        if self.ledger is None:
            raise LookupError(f"event {self.seq} moved no money")
        return self.ledger.balance


def event_of(record: Record, kind: type[E]) -> E:
    if not isinstance(record.event, kind):
        raise LookupError(f"an index points at event {record.seq}, which is no {kind.type}")
    return record.event


def endings_of(*kinds: type[Event]) -> tuple[bytes, ...]:
    """A canonical line ends with its type, so these tell a line's kind without decoding it."""
    return tuple(f'"type":"{kind.type}"}}'.encode() for kind in kinds)


class UnknownEvent(ValueError):
    pass


_decode_envelope = msgspec.json.Decoder(_Envelope[msgspec.Raw]).decode
_KINDS: tuple[type[Event], ...] = (*TABLE_EVENTS, *CASHIER_EVENTS, *HOUSE_EVENTS, *ANCHOR_EVENTS, LogResumed)
_decode_data = {kind.type: msgspec.json.Decoder(kind).decode for kind in _KINDS}


_decode_by_ending = {
    endings_of(kind)[0]: msgspec.json.Decoder(_Envelope[kind]).decode  # type: ignore[valid-type]
    for kind in _KINDS
}

_encode_lines = msgspec.json.Encoder(order="sorted").encode_lines

EVENT_TYPES = tuple(_decode_data)


def decode_line(line: bytes) -> Record:
    """Raises `UnknownEvent`, or `msgspec.DecodeError` for a line that does not fit its type."""
    try:
        whole = _decode_by_ending[line[line.rfind(b',"') + 1 :]](line)
        return Record(whole.seq, whole.at, whole.data, whole.ledger, line)
    except (KeyError, msgspec.DecodeError):
        # Decode the envelope and the data separately, so that the error names the field within the data.
        envelope = _decode_envelope(line)
    if envelope.type not in _decode_data:
        raise UnknownEvent(envelope.type)
    return Record(
        envelope.seq, envelope.at, _decode_data[envelope.type](envelope.data), envelope.ledger, line
    )


def decode_lines(lines: Sequence[bytes], canonical_only: bool = False) -> list[Record] | None:
    """Decode many lines quickly. Returns None if any line fails; use `decode_line` to learn why.

    Without `canonical_only`, a duplicate JSON key is not detected. Omit it only for lines that are trusted or
    checked elsewhere.
    """
    try:
        read = [_decode_by_ending[line[line.rfind(b',"') + 1 :]](line) for line in lines]
    except (KeyError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    # Lines that encode back to themselves are canonical, so they hold no duplicate key.
    if canonical_only and _encode_lines(read) != b"\n".join([*lines, b""]):
        return None
    return [
        Record(each.seq, each.at, each.data, each.ledger, line)
        for each, line in zip(read, lines, strict=True)
    ]
