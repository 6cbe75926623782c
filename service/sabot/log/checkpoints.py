"""C2SP checkpoints."""

import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from sabot.log.notes import BadNote, Note
from sabot.log.streams import Origin

SIZE = r"0|[1-9][0-9]{0,18}"
ROOT = r"[A-Za-z0-9+/]{43}="

# The specification allows further lines after the root.
_CHECKPOINT = re.compile(rf"([^\n]+)\n({SIZE})\n({ROOT})\n(?:[^\n]+\n)*")


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        match = _CHECKPOINT.fullmatch(text)
        if not match:
            raise BadNote("a checkpoint is three lines: origin, size, and root in base64")
        return cls(match[1], int(match[2]), b64decode(match[3]))

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"


class SignedCheckpoint(NamedTuple):
    """A checkpoint of a Sabot stream, with its note. Parsing does not check the signature."""

    note: Note
    checkpoint: Checkpoint
    origin: Origin

    @classmethod
    def parse(cls, signed: str | Note) -> "SignedCheckpoint":
        note = Note.parse(signed) if isinstance(signed, str) else signed
        checkpoint = Checkpoint.parse(note.text)
        origin = Origin.parse(checkpoint.origin)
        if origin is None:
            raise BadNote(f"the origin {checkpoint.origin[:200]!r} is not that of a Sabot stream")
        return cls(note, checkpoint, origin)
