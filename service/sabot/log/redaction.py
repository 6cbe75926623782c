"""Lines as a player may see them, and the signed note that carries such lines in a coup's proof.

A changed line no longer leads to the checkpoint's root. The house signs it instead, so that nobody else can alter
it, and so that a false one is evidence against the house.
"""

from collections.abc import Iterable

import msgspec

from sabot import canonical
from sabot.log.lines import Record, UnknownEvent, decode_line
from sabot.log.notes import BadNote, Note
from sabot.table.events import ShoeShuffled, TableOpened
from sabot.table.public import public_event

REDACTED = "sabot/redacted/v1"
# Every other line of a proof must be in the tree.
_REDACTABLE = (TableOpened, ShoeShuffled)


def public_line(record: Record) -> bytes:
    """The line without staff's data. A line that holds none is returned unchanged."""
    if (event := public_event(record.event)) == record.event:
        return record.line
    return canonical.encode(msgspec.json.decode(record.line) | {"data": event})


def redacted_text(origin: str, lines: Iterable[bytes]) -> str:
    return "".join(f"{each}\n" for each in (REDACTED, origin, *map(bytes.decode, lines)))


def redacted_records(note: Note, origin: str) -> list[Record]:
    """Read the events of a note about the stream `origin`. This does not check the signature."""
    lines = note.text.split("\n")[:-1]
    if lines[:2] != [REDACTED, origin] or not 1 <= len(lines[2:]) <= len(_REDACTABLE):
        raise BadNote(f"it must be {REDACTED}, the checkpoint's origin, and one or two events")
    try:
        records = [decode_line(line.encode()) for line in lines[2:]]
    except (UnknownEvent, msgspec.DecodeError, RecursionError) as error:
        raise BadNote(f"an event cannot be read: {str(error)[:200]}") from None
    if not all(isinstance(each.event, _REDACTABLE) for each in records):
        raise BadNote("it may hold only table_opened and shoe_shuffled")
    return records
