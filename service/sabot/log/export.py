"""The export format: a header with a signed checkpoint, then every line that it covers, or a slice of them."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from sabot import canonical
from sabot.errors import Unusable
from sabot.event import Value
from sabot.ids import Count, Ordinal
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import Tree

FORMAT = "sabot-log/1"
MAX_TIES = 100

# In JSON, hashes of the tree are base64, as in a checkpoint.
Node = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
Nodes = Annotated[list[Node], msgspec.Meta(max_length=128)]
T = TypeVar("T")


class ProvenLine(Value, frozen=True):
    line: str
    proof: Nodes


class _Header(Value, frozen=True):
    checkpoint: str
    format: str


class Tie(Value, frozen=True):
    """The root at an earlier size, and the proof that a checkpoint extends it."""

    size: Ordinal
    root: Node
    proof: Nodes


class SliceHeader(_Header, frozen=True):
    first_seq: Ordinal
    # One less than `first_seq` in a slice with no events.
    last_seq: Count
    # The right edge of the tree before the first event.
    before: Nodes
    # The root at the last event, and the proof that the checkpoint extends it.
    last_root: Node
    after: Nodes
    # A table's first event. Without it, a table's slice can be replayed only directly after the slice before it.
    opening: ProvenLine | None = None
    # For the checkpoints that an auditor has kept.
    ties: Annotated[tuple[Tie, ...], msgspec.Meta(max_length=MAX_TIES)] = ()


def header_line(checkpoint_note: str) -> bytes:
    return canonical.encode(_Header(checkpoint_note, FORMAT))


class Export(NamedTuple):
    """An export being read. Its events come as they were saved, which need not be canonical."""

    signed: SignedCheckpoint
    events: Iterator[tuple[int, bytes]]
    slice: SliceHeader | None = None

    @property
    def first_seq(self) -> int:
        return self.slice.first_seq if self.slice else 1

    @property
    def end(self) -> tuple[int, bytes]:
        """The size and root that the file's events must lead to."""
        return (self.slice.last_seq, self.slice.last_root) if self.slice else self.signed.checkpoint[1:]

    def tree_before(self) -> Tree:
        return Tree(self.first_seq - 1, self.slice.before) if self.slice else Tree()


def convert_header(header: dict[str, object], kind: type[T]) -> T:
    try:
        return msgspec.convert(header, kind)
    except msgspec.ValidationError as error:
        raise Unusable(f"this version cannot read the header: {str(error)[:200]}") from None


def parse(header: dict[str, object], events: Iterator[tuple[int, bytes]]) -> Export:
    if "first_seq" not in header:
        return Export(SignedCheckpoint.parse(convert_header(header, _Header).checkpoint), events)
    cut = convert_header(header, SliceHeader)
    if cut.first_seq > cut.last_seq + 1 or len(cut.before) != (cut.first_seq - 1).bit_count():
        raise Unusable("the slice's first_seq does not fit its last_seq or its hashes")
    return Export(SignedCheckpoint.parse(cut.checkpoint), events, cut)
