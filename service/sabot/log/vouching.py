"""How a case file shows that witnesses have cosigned the lines of one stream. See docs/case-files.md."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, NamedTuple

from msgspec import Meta

from sabot.event import Value
from sabot.house.anchors import AnchorsCosigned, StreamsAnchored
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import MAX_UNWITNESSED_MS, MAX_WITNESSES
from sabot.log.export import Nodes
from sabot.log.lines import Record
from sabot.log.proofs import Subtree, prove_consistency, prove_inclusion

_MAX_SEARCHED = 10_000


class Cosigned(Value, frozen=True):
    # A cosigned checkpoint of `anchors`, and the anchor's inclusion proof in it.
    checkpoint: str
    proof: Nodes


class Vouching(Value, frozen=True):
    stream: str
    # The line of an anchor that holds the stream's lines, and the consistency proof from its head to their checkpoint.
    anchor: str
    proof: Nodes
    cosigned: Annotated[list[Cosigned], Meta(max_length=MAX_WITNESSES)]


class Found(NamedTuple):
    stream: str
    anchor: Record
    # The stream's size in the anchor, and in the checkpoint that its lines are proven in.
    anchored: int
    size: int
    cosigned: list[SignedCheckpoint]

    def prove(self, of_stream: Subtree, of_anchors: Subtree) -> Vouching:
        cosigned = [
            Cosigned(str(note), prove_inclusion(of_anchors, self.anchor.seq - 1, size))
            for note, (_, size, _), _ in self.cosigned
        ]
        proof = prove_consistency(of_stream, self.anchored, self.size)
        return Vouching(self.stream, self.anchor.line.decode(), proof, cosigned)


def find_cosigned(stream: str, last: Record, size: int, anchors: Iterable[Record]) -> Found | None:
    """The first anchor that holds `last`, with each witness's first cosignature of it.

    The search ends a minute after the first cosignature, because a later one would not be in time.
    """
    found, witnesses, until = None, set[str](), None
    for record in islice((each for each in anchors if each.at >= last.at), _MAX_SEARCHED):
        event = record.event
        if (until and record.at > until) or len(witnesses) == MAX_WITNESSES:
            break
        if found is None and isinstance(event, StreamsAnchored):
            if (head := event.streams.get(stream)) and last.seq <= head.size <= size:
                found = Found(stream, record, head.size, size, [])
        elif found and isinstance(event, AnchorsCosigned):
            signed = SignedCheckpoint.parse(event.checkpoint)
            witness = str(signed.note.signatures[-1])
            if signed.checkpoint.size >= found.anchor.seq and witness not in witnesses:
                witnesses.add(witness)
                found.cosigned.append(signed)
                until = until or record.at + MAX_UNWITNESSED_MS
    return found if found and found.cosigned else None
