"""Restores the canonical form of a saved line, which is what was signed, and decodes its event."""

from collections.abc import Iterator

import msgspec

from sabot import canonical
from sabot.audit.report import Examiner, Fault
from sabot.errors import Unusable
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import ProvenLine
from sabot.log.lines import Record, UnknownEvent, decode_line, decode_lines
from sabot.log.merkle import leaf_hash
from sabot.log.proofs import check_inclusion

_BLOCK_BYTES = 1 << 17


def in_blocks(lines: Iterator[tuple[int, bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    """Group lines into blocks. If reading fails, yield the lines read so far before raising the error."""
    block, size = [], 0
    try:
        for numbered in lines:
            block.append(numbered)
            if (size := size + len(numbered[1])) > _BLOCK_BYTES:
                yield block
                block, size = [], 0
    except Unusable:
        yield block
        raise
    yield block


def as_signed(saved: bytes) -> bytes:
    """Return the canonical form of a saved line. Raises `BadJson`."""
    return saved if decode_lines([saved], canonical_only=True) else canonical.encode(canonical.parse(saved))


def read_event(saved: bytes, number: int, examiner: Examiner) -> tuple[bytes, Record | None]:
    """Return a line's Merkle leaf and its event. If the event cannot be read, add a finding and give None for it."""
    if records := decode_lines([saved], canonical_only=True):
        return saved, records[0]
    try:
        leaf = canonical.encode(canonical.parse(saved))
    except canonical.BadJson as error:
        code = Fault.DUPLICATE_KEY if isinstance(error, canonical.DuplicateKey) else Fault.UNREADABLE_LINE
        examiner.find(code, f"line {number}: {error}")
        return saved, None
    try:
        record = decode_line(leaf)
        if b":null" in leaf and _has_null(canonical.parse(leaf)):
            raise msgspec.ValidationError("a member that does not apply must be left out, and not be null")
        return leaf, record
    except UnknownEvent as error:
        message = f"cannot verify: this version does not know the event type {str(error)[:64]!r}"
        examiner.find(Fault.UNKNOWN_EVENT, message, recorded=str(error)[:64])
    except msgspec.DecodeError as error:
        is_rule = "`$.rules" in str(error) or "`$.limits" in str(error)
        examiner.find(
            Fault.UNKNOWN_RULE if is_rule else Fault.MALFORMED_EVENT, f"cannot verify line {number}: {error}"
        )
    return leaf, None


def _has_null(value: object) -> bool:
    """Only the seed of a shoe whose secret is lost may be null."""
    members = value.items() if isinstance(value, dict) else ()
    return any(_has_null(each) or (each is None and name != "seed") for name, each in members)


def proven_record(proven: ProvenLine, checkpoint: Checkpoint, examiner: Examiner) -> Record | None:
    line = proven.line.encode()
    try:
        record = decode_line(line)
    except (UnknownEvent, msgspec.DecodeError, RecursionError) as error:
        examiner.find(Fault.MALFORMED_EVENT, f"cannot verify a proven line: {str(error)[:200]}")
        return None
    examiner.seq, examiner.round = record.seq, getattr(record.event, "round", None)
    if not check_inclusion(leaf_hash(line), record.seq - 1, checkpoint.size, proven.proof, checkpoint.root):
        examiner.find(
            Fault.ROOT_MISMATCH,
            f"this is not what the house signed: the {record.event.type} event is not in the checkpoint's tree",
        )
    return record
