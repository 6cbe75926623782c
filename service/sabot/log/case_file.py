"""A case file: one bet's story as lines of the log, each tied to the house's signature. See docs/case-files.md."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from sabot import canonical
from sabot.event import Event, Value
from sabot.house import wallet as w
from sabot.house.events import Adjustment, BalanceAdjusted, CurrencyAdded
from sabot.ids import BetId
from sabot.log import streams
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.coup_proof import ProofFile
from sabot.log.export import ProvenLine
from sabot.log.lines import Record, decode_line
from sabot.log.vouching import Vouching
from sabot.table.public import HOUSE, public_event

FORMAT = "sabot-case/1"
TRANSACTION = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MAX_LINES = 200
# With the wallet's lines, this many adjustments and their later steps fit in the cashier's extract.
MAX_ADJUSTMENTS = MAX_LINES - 10
WITHHELD = "withheld"
# `debit_requested` is left out. It holds the player's sealed token, and the line that answers it has the rest.
CASHIER_KINDS = (w.DebitReceived, w.DebitAborted, w.CreditQueued, w.TransferClosed, Adjustment)


class Extract(Value, frozen=True):
    """Some lines of one stream."""

    checkpoint: str
    events: Annotated[list[ProvenLine], Meta(max_length=MAX_LINES)]
    # A signed note in place of the lines that hold staff's data. See `redaction`.
    redacted: str | None = None


class CaseFile(Value, frozen=True):
    # The bet's id. It sorts first, so that even the start of a file shows what kind of file it is.
    case: BetId
    format: str
    extracts: Annotated[list[Extract], Meta(max_length=3)]
    # If the round was dealt, this has the table's lines, and no extract has.
    coup: ProofFile | None = None
    receipt: str | None = None
    witnessed: Annotated[tuple[Vouching, ...], Meta(max_length=2)] = ()

    def last_lines(self) -> Iterator[tuple[SignedCheckpoint, Record]]:
        """The checkpoint and the last proven line of the table, and of the cashier. These are what is witnessed."""
        for part in filter(None, (*self.extracts, self.coup)):
            signed = SignedCheckpoint.parse(part.checkpoint)
            if part.events and signed.origin.stream != streams.HOUSE:
                yield (
                    signed,
                    max((decode_line(each.line.encode()) for each in part.events), key=attrgetter("seq")),
                )


def _for_player(event: Event) -> Event:
    match event:
        case BalanceAdjusted(approval=str()):
            return _for_player(replace(event, approval=None))
        case Adjustment():
            # `request` is partly a hash of the reason, with which a guess could be tested.
            return replace(event, by=HOUSE, reason=WITHHELD, request=f"{0:032}:{0:032}")
        case w.TransferClosed(by=str()) | CurrencyAdded():
            return replace(event, by=HOUSE, reason=None)
    return public_event(event)


def line_for_player(record: Record) -> bytes:
    """The line without staff's data. A line that holds none is returned unchanged."""
    if (event := _for_player(record.event)) == record.event:
        return record.line
    return canonical.encode(msgspec.json.decode(record.line) | {"data": event})
