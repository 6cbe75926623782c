"""An event in its envelope: one line of canonical JSON."""

from typing import NamedTuple

import msgspec

from sabot import canonical
from sabot.event import Event, Value
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, LogResumed
from sabot.ids import Count, Ordinal
from sabot.table.events import TABLE_EVENTS


class Ledger(Value, frozen=True):
    balance: Count
    entry: Ordinal


class _Envelope(Value, frozen=True):
    at: Count
    data: msgspec.Raw
    seq: Ordinal
    type: str
    ledger: Ledger | None = None


class Record(NamedTuple):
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


class UnknownEvent(ValueError):
    pass


_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_KINDS: tuple[type[Event], ...] = (*TABLE_EVENTS, *CASHIER_EVENTS, *HOUSE_EVENTS, LogResumed)
_decode_data = {kind.type: msgspec.json.Decoder(kind).decode for kind in _KINDS}


EVENT_TYPES = tuple(_decode_data)


def decode_line(line: bytes) -> Record:
    """Raises `UnknownEvent`, or `msgspec.DecodeError` for a line that does not fit its type."""
    envelope = _decode_envelope(line)
    if envelope.type not in _decode_data:
        raise UnknownEvent(envelope.type)
    return Record(
        envelope.seq, envelope.at, _decode_data[envelope.type](envelope.data), envelope.ledger, line
    )


def encode_line(seq: int, at: int, event: Event, ledger: Ledger | None) -> bytes:
    """The same bytes as the append script writes."""
    return canonical.encode(_Envelope(at, msgspec.Raw(canonical.encode(event)), seq, event.type, ledger))
