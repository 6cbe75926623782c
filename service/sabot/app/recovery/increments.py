"""Adds a backup to a chain. It copies only the events that the chain lacks, from Redis or the archive."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain as joined

from sabot.app.history.exports import take_manifest
from sabot.app.operators.authentication import keyless_caller
from sabot.app.recovery.chain import PIECE_EVENTS, Chain, Damaged, Link, Point, SavedOperator, SavedStream
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, Unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import Tree
from sabot.log.streams import HOUSE
from sabot.store.connection import Store, StoreError
from sabot.store.log.external_checkpoints import latest_checkpoints
from sabot.store.log.freeze import require_generation
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import sizes_at_one_instant
from sabot.store.unlogged.deployment import Identity
from sabot.store.unlogged.webhooks import Deliveries


@dataclass
class Taken:
    """What a backup did. The dictionaries are by operator."""

    address: str = ""
    events: dict[str, int] = field(default_factory=dict)
    copied: int = 0
    frozen: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    # The damage that it found in the chain, and worked around.
    damage: list[str] = field(default_factory=list)

    @contextmanager
    def alone(self, store: Store, operator: str) -> Iterator[None]:
        """An operator that cannot be read is left out, and the others go on."""
        store.unpin()
        try:
            yield
        except (StoreError, Refusal, LookupError) as error:
            self.left_out[operator] = str(error)
            self.frozen.pop(operator, None)

    def caller(self, store: Store, operator: str) -> Caller | None:
        """None if the operator is frozen, which is then noted."""
        try:
            return keyless_caller(store, operator)
        except Refusal as refusal:
            if refusal.code != Code.OPERATOR_FROZEN:
                raise
            # During a rebuild the checkpoints are missing, so the operator is left out.
            require_generation(store, operator)
            self.frozen[operator] = str(refusal)
            return None

    def require_any(self) -> None:
        if self.left_out and not self.events:
            operator, reason = min(self.left_out.items())
            raise Unusable(f"no operator can be read, so nothing was backed up. {operator}: {reason}")


def add_backup(
    service: Service, identity: Identity, chain: Chain, operators: Sequence[str], check: bool = False
) -> Taken:
    """With `check`, also read every event back, and copy again each stream that is damaged."""
    taken, at, digests = Taken(), time.time_ns() // 10**6, {}
    previous = _previous(chain, identity, taken)
    for operator in operators:
        before = None
        if operator in previous:
            with _noting_damage(taken):
                before = chain.read_operator(operator, previous[operator])
                digests[operator] = previous[operator]
        with taken.alone(service.store, operator):
            if saved := _describe(service, operator, before, taken):
                for name, stream in saved.streams.items():
                    copier = _Copier(chain, StoredTree(service.store, operator, name), stream, taken)
                    copier.copy(copier.start(before.streams.get(name) if before else None))
                    if check and not copier.reads_back():
                        copier.copy(0)
                service.store.confirm(operator)
                digests[operator] = chain.write_operator(operator, saved, digests.get(operator))
                taken.events[operator] = sum(each.size for each in saved.streams.values())
    # Sabot never deletes an operator, so a store that lacks one has lost it.
    for operator in previous.keys() - taken.events.keys() - taken.left_out.keys():
        taken.left_out[operator] = "the store no longer has it"
        with _noting_damage(taken):
            chain.read_operator(operator, previous[operator])
            digests[operator] = previous[operator]
    taken.require_any()
    link = Link(at, identity, digests, taken.frozen, taken.left_out)
    chain.read_link(name := chain.write_link(link, service.signer))
    taken.address = chain.address(name)
    return taken


@contextmanager
def _noting_damage(taken: Taken) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        taken.damage.append(str(error))


def _previous(chain: Chain, identity: Identity, taken: Taken) -> dict[str, str]:
    """The operators of the latest backup that can be read."""
    for name in reversed(chain.backups()):
        with _noting_damage(taken):
            if (link := chain.read_link(name)).identity.name != identity.name:
                raise Unusable(
                    f"{chain.place} holds the backups of {link.identity.name}, not of {identity.name}"
                )
            return link.operators
    return {}


def _holds(stored: StoredTree, point: Point) -> bool:
    return point.size <= stored.stream.size() and Point.of(point.size, stored.root(point.size)) == point


def _describe(
    service: Service, operator: str, before: SavedOperator | None, taken: Taken
) -> SavedOperator | None:
    """The operator at one instant. None if it is listed, but was never created."""
    store, signer, known = service.store, service.signer, {}
    if (caller := taken.caller(store, operator)) and not caller.epoch:
        return None
    # Read the webhook positions first, so that no position is past the end of its stream.
    deliveries = Deliveries(store, operator).positions()
    if before and _holds(StoredTree(store, operator, HOUSE), before.streams[HOUSE].point):
        known = {name: each.size for name, each in before.streams.items()}
    if caller is None:
        return SavedOperator(str(signer.verifier_key), _as_last_signed(service, operator, known), deliveries)
    manifest = take_manifest(service, caller, known)
    store.confirm(operator)
    streams = {
        origin.stream: SavedStream(each.size, each.root, signer.sign(each.text))
        for origin, each in manifest.streams.items()
    }
    return SavedOperator(str(signer.verifier_key), streams, deliveries, signer.sign(manifest.text))


def _as_last_signed(service: Service, operator: str, known: dict[str, int]) -> dict[str, SavedStream]:
    """A frozen operator's streams. A new checkpoint could contradict one that it has lost, so none is signed."""
    _, sizes, _ = sizes_at_one_instant(service.store, operator, known=known)
    notes = {
        name: note
        for name, note in latest_checkpoints(service.store, operator, list(sizes)).items()
        if (signed := SignedCheckpoint.parse(note)).checkpoint.size <= sizes[name]
        and signed.note.signer([service.signer.verifier_key])
    }
    return {
        name: SavedStream(size, StoredTree(service.store, operator, name).root(size), notes.get(name))
        for name, size in sizes.items()
    }


@dataclass
class _Copier:
    chain: Chain
    stored: StoredTree
    wanted: SavedStream
    taken: Taken

    @property
    def _where(self) -> tuple[str, str]:
        return self.stored.stream.operator, self.stored.stream.name

    def start(self, before: SavedStream | None) -> int:
        """How many of the stream's first events the chain already has."""

        def is_shared(point: Point) -> bool:
            return point == self.wanted.point or (
                point.size < self.wanted.size and _holds(self.stored, point)
            )

        if before and is_shared(before.point):
            return before.size
        # The stream is new, a first backup was interrupted, or the store went back and took another course.
        points = sorted(self.chain.reachable(*self._where), reverse=True)
        return next((each.size for each in points if is_shared(each)), 0)

    def copy(self, start: int) -> None:
        if start == self.wanted.size:
            return
        tree = Tree(start, self.stored.edge(start))
        while tree.size < self.wanted.size:
            last = min(tree.size - tree.size % PIECE_EVENTS + PIECE_EVENTS, self.wanted.size)
            lines = list(joined.from_iterable(self.stored.stream.pages(tree.size, last)))
            self.chain.write_piece(*self._where, tree, lines)
            self.taken.copied += len(lines)
        if tree.root() != self.wanted.root:
            raise LookupError(f"the events of {'/'.join(self._where)} are not those that were signed")

    def reads_back(self) -> bool:
        with _noting_damage(self.taken):
            for _ in self.chain.lines(*self._where, self.wanted):
                pass
            return True
        return False
