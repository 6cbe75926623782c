"""Signs a stream's checkpoint, and proves a line against it."""

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import ProvenLine
from sabot.log.proofs import prove_inclusion
from sabot.log.streams import table_of
from sabot.store.log.freeze import admit
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import Stream


def sign_checkpoint(service: Service, operator: str, name: str, afresh: bool = False) -> tuple[int, str]:
    """Extend the stream's tree over every durable event. Returns its size and the signed note."""
    epoch = admit(service.store, operator) or 1
    stored = StoredTree(service.store, operator, name)
    tree, has_grown = stored.grow(afresh)
    note = service.signer.sign(
        Checkpoint(str(service.origin(operator, epoch, name)), tree.size, tree.root()).text
    )
    if has_grown:
        stored.keep_checkpoint(tree, note)
    return tree.size, note


def signed_tree(
    service: Service, caller: Caller, name: str, size: int | None = None, field: str = "size"
) -> tuple[StoredTree, int, str]:
    """Return the stream's tree, a size, and the signed checkpoint at that size. The default is the latest size."""
    require_stream(stored := StoredTree(service.store, caller.operator, name))
    latest, note = sign_checkpoint(service, caller.operator, name)
    if size is None or size == latest:
        return stored, latest, note
    if size > latest:
        raise invalid(field, f"the stream has only {latest} events")
    origin = service.origin(caller.operator, caller.epoch, name)
    return stored, size, service.signer.sign(Checkpoint(str(origin), size, stored.root(size)).text)


def require_stream(stored: StoredTree) -> Stream:
    if (table_id := table_of(stored.stream.name)) and stored.stream.size() == 0:
        raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")
    return stored.stream


def proven_line(stored: StoredTree, seq: int, size: int) -> ProvenLine:
    return ProvenLine(
        stored.stream.page(seq - 1, 1)[0].decode(), prove_inclusion(stored.subtree, seq - 1, size)
    )
