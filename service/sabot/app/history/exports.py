"""Reading a stream, signing its checkpoint, and exporting it whole, in slices or with a manifest."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sabot import canonical
from sabot.app.checkpoints import proven_line, require_stream, sign_checkpoint, signed_tree
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import FORMAT, SliceHeader, Tie, header_line
from sabot.log.lines import endings_of
from sabot.log.manifest import Manifest
from sabot.log.proofs import prove_consistency
from sabot.log.streams import HOUSE, table_stream
from sabot.store.derived.periods import signed_roots
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import load_table
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import Stream, sizes_at_one_instant

# The most events that one page reads in search of the types that it was asked for.
MAX_SCANNED = 10_000


def read_events(
    service: Service,
    caller: Caller,
    name: str,
    after: int,
    limit: int,
    kinds: Sequence[type[Event]] = (),
    newest_first: bool = False,
) -> tuple[list[bytes], int | None]:
    """Return a page of lines, and the `after` of the next page. In either order, `after` is 0 for the first page."""
    stream = require_stream(StoredTree(service.store, caller.operator, name))
    size, most = stream.size(), MAX_SCANNED if kinds else limit
    if newest_first:
        seqs = range(min(after - 1, size) if after else size, 0, -1)
        lines = stream.backwards(seqs.start)
    else:
        seqs = range(after + 1, size + 1)
        lines = chain.from_iterable(stream.pages(after, min(size, after + most)))
    found, endings, seq = [], endings_of(*kinds), 0
    for seq, line in zip(seqs[:most], lines, strict=False):  # noqa: B007
        if not kinds or line.endswith(endings):
            found.append(line)
            if len(found) == limit:
                break
    return found, seq if seqs and seq != seqs[-1] else None


def read_checkpoint(service: Service, caller: Caller, name: str) -> str:
    return signed_tree(service, caller, name)[2]


def export(service: Service, caller: Caller, name: str, size: int | None = None) -> Iterator[bytes]:
    """Export a stream. Events are read while they are sent.

    The checkpoint is signed before the reply starts, so that a failure to sign gives an error reply.
    """
    stored, size, note = signed_tree(service, caller, name, size)
    return export_lines(header_line(note), stored.stream, 0, size)


def export_lines(header: bytes, stream: Stream, after: int, through: int) -> Iterator[bytes]:
    yield header + b"\n"
    for page in stream.pages(after, through):
        yield b"\n".join(page) + b"\n"


def export_slice(
    service: Service, caller: Caller, table_id: str, numbers: range, period: tuple[int, int] | None = None
) -> Iterator[bytes]:
    """Export the whole shoes that contain these rounds. With `period`, only rounds in play during it count."""
    latest = load_table(service.store, caller.operator, table_id).table.round.number
    rounds = Rounds(service.store, caller.operator, table_id)
    numbers = range(numbers.start, min(numbers.stop, latest + 1))
    if period:
        numbers = rounds.during(numbers, *period)
    if not numbers:
        raise Refusal(Code.ROUND_NOT_FOUND, f"table {table_id} has no round in that range", "round")
    first_seq, end = rounds.extent_of_shoes(numbers[0], numbers[-1], latest)
    stored, size, note = signed_tree(service, caller, table_stream(table_id))
    header = slice_header(stored, size, note, first_seq, end or size, has_opening=True)
    return export_lines(canonical.encode(header), stored.stream, first_seq - 1, header.last_seq)


def slice_header(
    stored: StoredTree,
    size: int,
    note: str,
    first_seq: int,
    last_seq: int,
    has_opening: bool,
    ties: Iterable[int] = (),
) -> SliceHeader:
    """`note` is the checkpoint at `size`. A tie that it does not reach is left out."""
    return SliceHeader(
        checkpoint=note,
        format=FORMAT,
        first_seq=first_seq,
        last_seq=last_seq,
        before=stored.edge(first_seq - 1),
        last_root=stored.root(last_seq),
        after=prove_consistency(stored.subtree, last_seq, size) if last_seq else [],
        opening=proven_line(stored, 1, size) if has_opening else None,
        ties=tuple(
            Tie(each, stored.root(each), prove_consistency(stored.subtree, each, size))
            for each in sorted(set(ties))
            if 0 < each <= size
        ),
    )


def take_manifest(service: Service, caller: Caller, known: dict[str, int] | None = None) -> Manifest:
    at, sizes, _ = sizes_at_one_instant(service.store, caller.operator, known=known)
    streams = {}
    for name, root in signed_roots(service.store, caller.operator, sizes).items():
        origin = service.origin(caller.operator, caller.epoch, name)
        if root is None:
            sign_checkpoint(service, caller.operator, name)
            root = StoredTree(service.store, caller.operator, name).root(sizes[name])
        streams[origin] = Checkpoint(str(origin), sizes[name], root)
    return Manifest(service.origin(caller.operator, caller.epoch, HOUSE), at, streams)


def read_manifest(service: Service, caller: Caller) -> str:
    return service.signer.sign(take_manifest(service, caller).text)
