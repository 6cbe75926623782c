"""Turns a line as it was saved into the line that was signed, and into its event."""

import msgspec

from sabot import canonical
from sabot.audit.report import Examiner, Fault
from sabot.log.lines import Record, UnknownEvent, decode_line, encode_line


def read_event(saved: bytes, number: int, examiner: Examiner) -> tuple[bytes, Record | None]:
    """The Merkle leaf, and the event unless it cannot be understood, which is then a finding."""
    if record := _if_canonical(saved):
        return saved, record
    return _read_strictly(saved, number, examiner)


def as_signed(saved: bytes) -> bytes:
    """Raises `BadJson`."""
    return saved if _if_canonical(saved) else canonical.encode(canonical.parse(saved))


def _if_canonical(saved: bytes) -> Record | None:
    try:
        record = decode_line(saved)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    # A line that encodes back to itself is canonical, so it holds no duplicate key.
    return record if encode_line(record.seq, record.at, record.event, record.ledger) == saved else None


def _read_strictly(saved: bytes, number: int, examiner: Examiner) -> tuple[bytes, Record | None]:
    try:
        leaf = canonical.encode(canonical.parse(saved))
    except canonical.BadJson as error:
        code = Fault.DUPLICATE_KEY if isinstance(error, canonical.DuplicateKey) else Fault.UNREADABLE_LINE
        examiner.find(code, f"line {number}: {error}")
        return saved, None
    try:
        return leaf, decode_line(leaf)
    except UnknownEvent as error:
        message = f"cannot verify: this version does not know the event type {str(error)[:64]!r}"
        examiner.find(Fault.UNKNOWN_EVENT, message, recorded=str(error)[:64])
    except msgspec.DecodeError as error:
        is_rule = "`$.rules" in str(error) or "`$.limits" in str(error)
        examiner.find(
            Fault.UNKNOWN_RULE if is_rule else Fault.MALFORMED_EVENT, f"cannot verify line {number}: {error}"
        )
    return leaf, None
