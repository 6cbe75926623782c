"""Reading a stream, signing its checkpoint and exporting it."""

from collections.abc import Iterator

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import header_line
from sabot.log.streams import table_of
from sabot.store.streams import Stream


def sign_checkpoint(service: Service, operator: str, epoch: int, stream: Stream) -> tuple[int, str]:
    """Extend the stream's tree over every acknowledged event. Returns its size and the signed note."""
    tree = stream.tree()
    signed_size = tree.size
    for page in stream.pages(tree.size, stream.size()):
        for line in page:
            tree.append(line)
    origin = service.origin(operator, epoch, stream.name)
    note = service.signer.sign(Checkpoint(str(origin), tree.size, tree.root()).text)
    if tree.size > signed_size:
        stream.keep_checkpoint(tree, note)
    return tree.size, note


def read_events(
    service: Service, caller: Caller, name: str, after: int, limit: int
) -> tuple[list[bytes], int | None]:
    lines = _open(service, caller, name).page(after, limit + 1)
    return lines[:limit], after + limit if len(lines) > limit else None


def read_checkpoint(service: Service, caller: Caller, name: str) -> str:
    return sign_checkpoint(service, caller.operator, caller.epoch, _open(service, caller, name))[1]


def export(service: Service, caller: Caller, name: str) -> Iterator[bytes]:
    """Signs at once, so that a failure is an error reply; the events are then read as they are sent."""
    stream = _open(service, caller, name)
    size, note = sign_checkpoint(service, caller.operator, caller.epoch, stream)

    def chunks() -> Iterator[bytes]:
        yield header_line(note) + b"\n"
        for page in stream.pages(0, size):
            yield b"\n".join(page) + b"\n"

    return chunks()


def _open(service: Service, caller: Caller, name: str) -> Stream:
    stream = Stream(service.store, caller.operator, name)
    if (table_id := table_of(name)) and stream.size() == 0:
        raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")
    return stream
