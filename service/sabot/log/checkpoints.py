"""The two texts that Sabot signs: C2SP checkpoints, and receipts."""

import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from sabot.log.notes import BadNote
from sabot.log.streams import Origin

# The specification allows further lines after the root.
_CHECKPOINT = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,18})\n([A-Za-z0-9+/]{43}=)\n(?:[^\n]+\n)*")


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


def receipt_text(origin: Origin, context: bytes, line: bytes) -> str:
    """Bind a bet to its `round_opened` line, or a client seed to its `shoe_committed` line."""
    return f"sabot/receipt/v1\n{origin}\n{context.decode()}\n{line.decode()}\n"
