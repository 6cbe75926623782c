"""A period's manifest, and slices of any stream by `seq`."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sabot import canonical
from sabot.app.checkpoints import sign_checkpoint, signed_tree
from sabot.app.history.exports import export_lines, slice_header
from sabot.app.service import Caller, Service
from sabot.errors import invalid
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import SliceHeader
from sabot.log.manifest import Manifest, Start
from sabot.log.streams import HOUSE, stream_order, table_of, table_stream
from sabot.store.derived.margins import widened
from sabot.store.derived.periods import cuts, seal
from sabot.store.derived.timeline import all_tables
from sabot.store.log.freeze import require_generation
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import Stream


class Slice(NamedTuple):
    header: SliceHeader
    stream: Stream

    def chunks(self) -> Iterator[bytes]:
        header = self.header
        return export_lines(canonical.encode(header), self.stream, header.first_seq - 1, header.last_seq)


def take_period(service: Service, caller: Caller, start: int, end: int) -> Manifest:
    """The period is capped at the present, and no later event can fall before its end."""
    store, operator = service.store, caller.operator
    generation = require_generation(store, operator)
    start = min(start, end := seal(store, operator, end))
    streams, sizes = {}, {}
    for name, (before, size, root) in cuts(store, operator, generation, start, end).items():
        if root is None:
            sign_checkpoint(service, operator, name)
            root = StoredTree(store, operator, name).root(size)
        origin = service.origin(operator, caller.epoch, name)
        streams[origin], sizes[origin] = Checkpoint(str(origin), size, root), before
    require_generation(store, operator, generation)
    store.confirm(operator)
    return Manifest(service.origin(operator, caller.epoch, HOUSE), end, streams, Start(start, sizes))


def read_period(service: Service, caller: Caller, start: int, end: int) -> str:
    return service.signer.sign(take_period(service, caller, start, end).text)


def slices_of(
    service: Service,
    caller: Caller,
    manifest: Manifest,
    is_wanted: Callable[[str], bool] = lambda stream: True,
) -> Iterator[Slice]:
    """The slices that a verifier needs with a period's manifest, in the order of an audit.

    The house's slice may register a table after the period, so each later table gets a slice with no events.
    """
    for origin in sorted(manifest.streams, key=lambda each: stream_order(each.stream)):
        before, size = manifest.size_before(origin), manifest.streams[origin].size
        if is_wanted(origin.stream):
            yield take_slice(service, caller, origin.stream, before + 1, size, widen=True)
    tables = all_tables(service.store, caller.operator, require_generation(service.store, caller.operator))
    for name in sorted(set(map(table_stream, tables)) - {each.stream for each in manifest.streams}):
        if is_wanted(name):
            yield take_slice(service, caller, name, 1, 0)


def take_slice(
    service: Service,
    caller: Caller,
    name: str,
    first_seq: int,
    last_seq: int,
    ties: Iterable[int] = (),
    widen: bool = False,
) -> Slice:
    """A slice under the stream's present checkpoint."""
    stored, size, note = signed_tree(service, caller, name)
    if last_seq > size:
        raise invalid("last_seq", f"the stream has only {size} events")
    if widen:
        first_seq, last_seq = widened(service.store, stored.stream, first_seq, last_seq, size)
    has_opening = widen and bool(table_of(name)) and 1 < first_seq <= last_seq
    header = slice_header(stored, size, note, first_seq, last_seq, has_opening, ties)
    return Slice(header, stored.stream)
