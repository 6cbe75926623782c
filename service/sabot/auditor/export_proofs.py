"""Makes Merkle proofs from an export. Memory does not grow with the log, because only the wanted hashes are kept."""

from collections.abc import Callable, Iterator
from functools import partial

import msgspec

from sabot import canonical
from sabot.audit.reading import as_signed, in_blocks
from sabot.errors import Unusable, as_unusable
from sabot.log.export import Export
from sabot.log.lines import Record, UnknownEvent, decode_line, decode_lines
from sabot.log.merkle import leaf_hash, node_hash
from sabot.log.proofs import Subtree, prove_consistency

DAMAGED = "it is cut short or damaged, and is not what the house signed; fetch it again"
_Range = tuple[int, int]


def records_of(export: Export) -> Iterator[Record]:
    with as_unusable(canonical.BadJson, UnknownEvent, msgspec.DecodeError, prefix=f"{DAMAGED}: "):
        if export.slice and export.slice.opening:
            yield decode_line(export.slice.opening.line.encode())
        for block in in_blocks(export.events):
            lines = [line for _, line in block]
            yield from decode_lines(lines, canonical_only=True) or map(decode_line, map(as_signed, lines))


def _asked_for(prove: Callable[[Subtree], object]) -> list[_Range]:
    """The subtrees whose roots make up a proof, in its order."""
    ranges: list[_Range] = []

    def note(start: int, end: int) -> bytes:
        ranges.append((start, end))
        return b""

    prove(note)
    return ranges


def _perfect(start: int, end: int) -> Iterator[_Range]:
    """The perfect subtrees that make up a subtree, largest first."""
    while start < end:
        yield start, (start := start + (1 << (end - start).bit_length() - 1))


def subtrees_of(export: Export, prove: Callable[[Subtree], object]) -> Subtree:
    """Read the export, and return the roots that `prove` asks for."""
    size, cut = export.signed.checkpoint.size, export.slice
    wanted = {part for each in _asked_for(prove) for part in _perfect(*each)}
    edge = list(zip(_perfect(0, export.first_seq - 1), export.tree_before().edge, strict=True))
    known = dict(edge)
    if cut and cut.last_seq:
        after = _asked_for(partial(prove_consistency, old_size=cut.last_seq, size=size))
        known.update(zip(after, cut.after, strict=False))
    records = records_of(export)
    if cut and cut.opening:
        next(records)
    for end, record in enumerate(records, export.first_seq):
        start, node = end - 1, leaf_hash(record.line)
        while True:
            if (start, end) in wanted:
                known[start, end] = node
            if not edge or start - edge[-1][0][0] != end - start:
                break
            (start, _), left = edge.pop()
            node = node_hash(left, node)
        edge.append(((start, end), node))
    return partial(_subtree, known | dict(edge))


def _subtree(known: dict[_Range, bytes], start: int, end: int) -> bytes:
    if (start, end) in known:
        return known[start, end]
    if end - start == 1:
        raise Unusable(DAMAGED)
    split = start + (1 << (end - start - 1).bit_length() - 1)
    return node_hash(_subtree(known, start, split), _subtree(known, split, end))
