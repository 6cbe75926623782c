"""What can be checked and read with no export: a case file, a receipt, or an audit's signed result."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Literal, NamedTuple

import msgspec

from sabot import canonical
from sabot.errors import Unusable, as_unusable
from sabot.log import case_file
from sabot.log.notes import BadNote, Note
from sabot.log.receipts import RECEIPT, Receipt
from sabot.log.textfile import read_lines

AUDIT = "sabot/audit/v1"
MAX_PAPER_BYTES = 4 << 20

_NOTES = (f"{RECEIPT}\n", f"{AUDIT}\n")
_CASE_START = re.compile(rb'\s*\{\s*"case"')
_DAMAGED = "it is cut short or damaged, which says nothing about the house; fetch it again: "


class SignedAudit(NamedTuple):
    """Do not trust its parts until the note's signature has been checked."""

    note: Note
    prefix: str
    audit: str
    at: int
    result: str

    @classmethod
    def parse(cls, note: Note) -> "SignedAudit":
        match = re.fullmatch(rf"{AUDIT}\n([^/\s]+/[^/\s]+/[0-9]+)\n(\S+)\n([0-9]{{1,15}})\n(.+)\n", note.text)
        if not match:
            raise BadNote(f"an audit's result is five lines: {AUDIT}, an operator, an id, a time and JSON")
        return cls(note, match[1], match[2], int(match[3]), match[4])


Paper = case_file.CaseFile | Receipt | SignedAudit
Kind = Literal["case", "receipt", "audit"]


def open_paper(file: BufferedReader) -> Paper | None:
    """Read a paper, as plain text or inside the API's JSON reply. Returns None for any other kind of file."""
    lines = (line for _, line in read_lines(file))
    try:
        first = next(lines, b"")
    except Unusable:
        return None
    with as_unusable(BadNote, msgspec.ValidationError, prefix=_DAMAGED):
        if (kind := first.decode(errors="replace") + "\n") in _NOTES:
            rest = _joined(lines).decode(errors="replace")
            # Saving may have changed the line endings, and `read_lines` drops the blank line.
            return _from_note(kind + rest.replace("\n— ", "\n\n— ", 1))
        return _from_json(first + _joined(lines, last=b"}") if first == b"{" else first)


def _joined(lines: Iterator[bytes], last: bytes | None = None) -> bytes:
    text = bytearray()
    for line in lines:
        text += line + b"\n"
        if line == last or len(text) > MAX_PAPER_BYTES:
            break
    return bytes(text)


def _from_json(text: bytes) -> Paper | None:
    try:
        held = canonical.parse(text)
    except canonical.BadJson as error:
        if _CASE_START.match(text):
            raise Unusable(f"{_DAMAGED}{error}") from None
        return None
    if isinstance(held, dict) and held.get("format") == case_file.FORMAT:
        return msgspec.convert(held, case_file.CaseFile)
    note = held.get("receipt", held.get("report")) if isinstance(held, dict) else held
    return _from_note(note) if isinstance(note, str) and note.startswith(_NOTES) else None


def _from_note(text: str) -> Paper:
    note = Note.parse(text)
    return Receipt.parse(note) if text.startswith(RECEIPT) else SignedAudit.parse(note)
