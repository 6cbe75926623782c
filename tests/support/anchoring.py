"""Anchors, periods and slices for logs that are lists of dictionaries, as an honest house would make them."""

from sabot import canonical
from sabot.log.checkpoints import Checkpoint
from sabot.log.cosignatures import ML_DSA_44, Cosigner
from sabot.log.export import FORMAT, ProvenLine, SliceHeader, Tie
from sabot.log.manifest import Manifest, Start
from sabot.log.merkle import Tree
from sabot.log.proofs import prove_consistency, prove_inclusion
from sabot.log.streams import Origin
from tests.support.logs import SIGNER

WITNESS = Cosigner("witness.example/one", b"1" * 32)
SECOND = Cosigner("witness.example/two", b"2" * 32)
POST_QUANTUM = Cosigner("witness.example/three", b"3" * 32, ML_DSA_44)


def tree_of(events):
    tree = Tree()
    tree.extend([canonical.encode(each) for each in events])
    return tree


def checkpoint_of(events, stream, epoch=1):
    return Checkpoint(f"test/casino/{epoch}/{stream}", len(events), tree_of(events).root())


def cosigned(anchors, at, *witnesses, epoch=1):
    text = checkpoint_of(anchors, "anchors", epoch).text
    return SIGNER.sign(text) + "".join(each.cosign(text, at // 1000).line for each in witnesses)


def anchored(streams, every_ms=100, cosigning=lambda at: [WITNESS], since=0, clock=lambda at: at):
    """The streams, and their anchors. `cosigning` gives the witnesses that answer at a time of the house's."""
    anchors, sizes = [], dict.fromkeys(streams, 0)

    def log(at, kind, **data):
        anchors.append({"at": at, "data": data, "seq": len(anchors) + 1, "type": kind})

    ticks = {
        max(each["at"] // every_ms * every_ms + every_ms, since) for log in streams.values() for each in log
    }
    for at in sorted(ticks):
        heads = {}
        for name, events in streams.items():
            if len(held := [each for each in events if each["at"] < at]) > sizes[name]:
                heads[name], sizes[name] = {"size": len(held), "root": tree_of(held).root().hex()}, len(held)
        log(at, "streams_anchored", streams=heads)
        if witnesses := cosigning(at):
            log(at, "anchors_cosigned", checkpoint=cosigned(anchors, clock(at), *witnesses))
    return streams | {"anchors": anchors}


def slice_of(events, stream, first_seq, last_seq, has_opening=False, ties=()):
    lines = [canonical.encode(each) for each in events]

    def subtree(start, end):
        return tree_of(events[start:end]).root()

    def head(size):
        return tree_of(events[:size]).root(), prove_consistency(subtree, size, len(lines)) if size else []

    header = SliceHeader(
        SIGNER.sign(checkpoint_of(events, stream).text),
        FORMAT,
        first_seq,
        last_seq,
        tree_of(events[: first_seq - 1]).edge,
        *head(last_seq),
        ProvenLine(lines[0].decode(), prove_inclusion(subtree, 0, len(lines))) if has_opening else None,
        tuple(Tie(size, *head(size)) for size in ties),
    )
    return b"\n".join([canonical.encode(header), *lines[first_seq - 1 : last_seq], b""])


def period_of(streams, start, end):
    """The manifest of a period, not yet signed."""
    house = Origin("test", "casino", 1, "house")
    by_origin = {house._replace(stream=name): events for name, events in streams.items()}
    ends = {o: checkpoint_of([e for e in log if e["at"] < end], o.stream) for o, log in by_origin.items()}
    sizes = {origin: sum(each["at"] < start for each in log) for origin, log in by_origin.items()}
    return Manifest(house, end, ends, Start(start, sizes))
