"""A receipt binds a bet to its `round_opened` line, or a client seed to its `shoe_committed` line."""

from typing import NamedTuple

import msgspec

from sabot.log.lines import Record, UnknownEvent, decode_line
from sabot.log.notes import BadNote, Note
from sabot.log.streams import Origin

RECEIPT = "sabot/receipt/v1"


def receipt_text(origin: Origin | str, context: bytes, line: bytes) -> str:
    return f"{RECEIPT}\n{origin}\n{context.decode()}\n{line.decode()}\n"


class Receipt(NamedTuple):
    note: Note
    origin: Origin
    records: tuple[Record, Record]

    @classmethod
    def parse(cls, note: Note) -> "Receipt":
        lines = note.text.split("\n")
        origin = Origin.parse(lines[1]) if len(lines) == 5 and lines[0] == RECEIPT else None
        if origin is None:
            raise BadNote(f"a receipt is four lines: {RECEIPT}, an origin and two events")
        try:
            return cls(note, origin, (decode_line(lines[2].encode()), decode_line(lines[3].encode())))
        except (UnknownEvent, msgspec.DecodeError, RecursionError) as error:
            raise BadNote(f"an event in the receipt cannot be read: {str(error)[:200]}") from None
