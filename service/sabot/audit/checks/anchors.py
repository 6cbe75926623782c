"""Checks the anchors stream, and notes its heads and the times at which a quorum had cosigned them."""

from collections import deque

from sabot.audit.checks.witnessing import Witnessing
from sabot.audit.report import Examiner, Fault
from sabot.audit.scratch import AnchoredHead
from sabot.house.anchors import MAX_COSIGNED_LAG, AnchorsCosigned, StreamsAnchored
from sabot.house.events import LogResumed
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.lines import Record
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote
from sabot.log.streams import ANCHORS, Origin


class Quorum:
    """Witnesses need not cosign the same sizes: a cosignature also covers every smaller one."""

    def __init__(self, needed: int) -> None:
        self._needed, self._size = needed, 0
        # By witness: the sizes and times that no quorum has reached yet.
        self._ahead: dict[bytes, deque[tuple[int, int]]] = {}

    def add(self, witness: bytes, size: int, at: int) -> list[tuple[int, int]]:
        """Returns each further size that a quorum has now cosigned, with the time by which it had."""
        own, reached = self._ahead.setdefault(witness, deque()), []
        if size > (own[-1][0] if own else self._size):
            own.append((size, at))
        while len(first := [each[0] for each in self._ahead.values() if each]) >= self._needed:
            self._size = min(first)[0]
            reached.append((self._size, sorted(at for _, at in first)[self._needed - 1]))
            for each in self._ahead.values():
                if each and each[0][0] == self._size:
                    each.popleft()
        return reached


class AnchorAudit:
    def __init__(self, examiner: Examiner, origin: Origin, before: Tree, witnessing: Witnessing) -> None:
        self._examiner, self._origin, self._witnessing = examiner, origin, witnessing
        self._operator = witnessing.operator
        self._tree, self._start = Tree(before.size, before.edge), before.size
        # The roots at the latest sizes, the present one last.
        self._roots = deque([before.root()], maxlen=MAX_COSIGNED_LAG)
        self._quorum = Quorum(witnessing.witnesses.quorum)
        self._sizes: dict[str, int] = {}
        # A slice does not show the epoch that it starts in.
        self._epoch = origin.epoch if before.size else 1

    def check(self, record: Record) -> None:
        if self._witnessing.since is None:
            period = self._examiner.period
            self._witnessing.since = min(record.at, period.start) if self._start and period else record.at
        match event := record.event:
            case StreamsAnchored():
                self._anchor(event, record)
            # After a line that could not be read, the roots are unknown.
            case AnchorsCosigned() if record.seq == self._tree.size + 1:
                try:
                    self._cosign(SignedCheckpoint.parse(event.checkpoint))
                except BadNote as error:
                    self._examiner.find(Fault.WRONG_ANCHOR, f"the cosigned checkpoint is false: {error}")
            case AnchorsCosigned():
                pass
            case LogResumed():
                self._epoch = event.epoch
                self._sizes.clear()
            case _:
                self._examiner.misplaced(event)
        self._tree.append(record.line)
        self._roots.append(self._tree.root())

    def _anchor(self, event: StreamsAnchored, record: Record) -> None:
        examiner = self._examiner
        examiner.count("anchors")
        for name, head in event.streams.items():
            if name == ANCHORS or not Origin.parse(f"{self._origin.prefix}/{name}"):
                examiner.find(Fault.WRONG_ANCHOR, f"{name[:80]!r} is no stream that can be anchored")
                continue
            if head.size <= (before := self._sizes.get(name, 0)):
                message = f"{name} is anchored at {head.size} events, after {before}"
                examiner.find(Fault.WRONG_ANCHOR, message, before + 1, head.size)
            self._sizes[name] = head.size
            self._witnessing.anchored.add(name)
            where = (self._epoch, record.seq, record.at)
            examiner.scratch.add_head(
                AnchoredHead(self._operator, name, head.size, bytes.fromhex(head.root), *where)
            )

    def _cosign(self, signed: SignedCheckpoint) -> None:
        note, (_, size, root), origin = signed
        lag = self._tree.size - size
        if origin.in_any_epoch != self._origin.in_any_epoch or origin.epoch > self._epoch:
            raise BadNote(f"it is of {origin}")
        if not 0 <= lag < MAX_COSIGNED_LAG:
            raise BadNote(f"its size of {size} is not one of the last {MAX_COSIGNED_LAG} before this event")
        if size < self._start:
            return
        if root != self._roots[-1 - lag]:
            raise BadNote(f"its root is not that of this stream's first {size} events")
        for key in self._witnessing.witnesses.keys:
            if cosignature := key.cosignature(note):
                self._examiner.count("cosignatures")
                for reached in self._quorum.add(key.public, size, cosignature.at):
                    self._examiner.scratch.add_quorum(self._operator, *reached)
                    self._witnessing.first_quorum_at = self._witnessing.first_quorum_at or reached[1]
