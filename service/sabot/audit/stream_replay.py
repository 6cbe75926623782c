"""Replays one stream across all its exports and slices, and compares it with checkpoints and receipts."""

from collections import defaultdict

from sabot.audit.checks.ledger import LedgerAudit
from sabot.audit.checks.observer import Observer, Observers
from sabot.audit.checks.resumptions import check_resumption
from sabot.audit.checks.streams import MembershipAudit
from sabot.audit.checks.tables import CannotReplay, TableAudit
from sabot.audit.reading import in_blocks, proven_record, read_event
from sabot.audit.report import MAX_FINDINGS, Examiner, Fault, Gap
from sabot.house.events import LogResumed
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import Export, SliceHeader
from sabot.log.lines import Record, decode_lines
from sabot.log.merkle import Tree
from sabot.log.proofs import check_consistency
from sabot.log.streams import Origin, table_of
from sabot.log.textfile import MAX_LINE_BYTES, CutShort


class StreamReplay:
    def __init__(self, origin: Origin, examiner: Examiner, ledger: LedgerAudit, observers: Observers) -> None:
        self._origin = origin
        self._operator = f"{origin.deployment}/{origin.operator}"
        self.examiner = examiner
        self._ledger = ledger
        self._observers = observers
        # `on_record` runs for every event, so it is called only on the observers that override it.
        self._of_records = [each for each in observers if type(each).on_record is not Observer.on_record]
        # Made from the first event that is replayed, because a table's audit needs its opening.
        self._audit: TableAudit | MembershipAudit | None = None
        self._is_midway = self._has_stopped = False
        self._seq = self._at = 0
        self._epoch = 1
        # What other documents claim about this stream: roots by size, each with its source, and lines by `seq`.
        self.roots: dict[int, dict[bytes, str]] = defaultdict(dict)
        self.lines: dict[int, set[bytes]] = defaultdict(set)
        self.confirmed_sizes: set[int] = {0}
        self.confirmed_lines: set[bytes] = set()
        # By size: the time of a manifest that shows the stream still had that size.
        self.still_at: dict[int, int] = {}
        self._unreadable_bytes = 0
        self.replayed_to = 0
        self.is_supplied = False
        self.is_unbroken = True

    def expect(self, size: int, root: bytes, source: str) -> None:
        self.roots[size].setdefault(root, source)

    def read(self, export: Export) -> None:
        """Exports must come in the order of their first events. Where they overlap, only the tree is checked."""
        examiner, tree, (size, root) = self.examiner, export.tree_before(), export.end
        examiner.seq = examiner.round = None
        opening = self._check_slice(export.slice, export.signed.checkpoint) if export.slice else None
        if not self.is_supplied or tree.size > self.replayed_to:
            self._start(tree.size, opening)
        self._compare(tree, export)
        try:
            for block in in_blocks(export.events):
                lines = [line for _, line in block]
                if not (self._take_block(lines, tree, size) or self._take_each(block, tree, export)):
                    break
        except CutShort as error:
            examiner.find(Fault.CUT_SHORT, str(error))
            return
        examiner.seq = examiner.round = None
        if examiner.report.is_full:
            examiner.leave_unchecked(Gap.STOPPED_EARLY, f"stopped after {MAX_FINDINGS} findings")
        elif tree.size < size:
            message = f"the file is cut short or lacks lines: it reaches event {tree.size} of {size}"
            examiner.find(Fault.CUT_SHORT, message, size, tree.size)
        elif tree.root() != root:
            message = "the events are not those that the checkpoint signed"
            examiner.find(Fault.ROOT_MISMATCH, message, root.hex(), tree.root().hex())

    def finish(self) -> None:
        self.examiner.seq = self.examiner.round = None
        self.examiner.now = max(self._at, self.still_at.get(self.replayed_to, 0))
        if self._audit:
            self._audit.finish()

    def _check_slice(self, header: SliceHeader, checkpoint: Checkpoint) -> Record | None:
        if not check_consistency(
            header.last_seq, header.last_root, checkpoint.size, checkpoint.root, header.after
        ):
            self.examiner.find(Fault.ROOT_MISMATCH, "the slice's hashes do not tie it to its checkpoint")
        elif checkpoint.size != header.last_seq:
            self._compare_roots(checkpoint.size, checkpoint.root, None)
        return proven_record(header.opening, checkpoint, self.examiner)

    def _start(self, after: int, opening: Record | None) -> None:
        if self.is_supplied:
            self.finish()
            message = f"the slices do not join: events {self.replayed_to + 1} to {after} are in none of them"
            self.examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message)
        # A slice of the first shoe lacks only the opening, which its header holds.
        self.is_supplied, self.is_unbroken = True, self.is_unbroken and after <= 1
        self.replayed_to = self._seq = after
        self._audit, self._is_midway, self._has_stopped = None, after > 1, False
        if opening:
            self._replay(opening)

    def _compare(self, tree: Tree, export: Export) -> None:
        # A wrong root at the end of this file is reported by `read`, so do not report it twice.
        self._compare_roots(tree.size, tree.root(), export.end[1] if tree.size == export.end[0] else None)

    def _compare_roots(self, size: int, root: bytes, own: bytes | None) -> None:
        self.confirmed_sizes.add(size)
        for expected, source in self.roots.get(size, {}).items():
            if expected not in (root, own):
                message = f"the first {size} events are not those of {source}"
                self.examiner.find(Fault.HISTORY_REWRITTEN, message, expected.hex(), root.hex())

    def _take_block(self, lines: list[bytes], tree: Tree, size: int) -> bool:
        """The fast path: process a block of lines at once.

        Returns False, having changed nothing, unless all lines are new and canonical, and no checkpoint or receipt
        refers to any of them.
        """
        report, seqs = self.examiner.report, range(tree.size + 1, tree.size + len(lines) + 1)
        is_plain = self.roots.keys().isdisjoint(seqs) and self.lines.keys().isdisjoint(seqs)
        if not (is_plain and tree.size == self.replayed_to and seqs.stop <= size) or report.is_full:
            return False
        if not (records := decode_lines(lines, canonical_only=True)):
            return False
        tree.extend(lines)
        self.replayed_to = tree.size
        report.checked["events"] += len(lines)
        self._judge(records)
        return True

    def _take_each(self, block: list[tuple[int, bytes]], tree: Tree, export: Export) -> bool:
        """The slow path: process a block line by line. Returns whether to continue reading."""
        examiner, (size, _) = self.examiner, export.end
        for number, line in block:
            examiner.seq, examiner.round = tree.size + 1, None
            if examiner.report.is_full:
                return False
            if tree.size == size:
                examiner.find(
                    Fault.UNSIGNED_EVENTS, f"the file goes on at line {number}, past signed event {size}"
                )
                return False
            self._take(number, line, tree)
            if tree.size in self.roots:
                self._compare(tree, export)
        return True

    def _take(self, number: int, line: bytes, tree: Tree) -> None:
        examiner = self.examiner
        leaf, record = read_event(line, number, examiner)
        tree.append(leaf)
        if record is None:
            self._unreadable_bytes += len(line)
            if self._unreadable_bytes > MAX_LINE_BYTES:
                raise CutShort(
                    f"stopped at line {number}, after more than {MAX_LINE_BYTES} bytes that are no events"
                )
        if tree.size in self.lines and leaf in self.lines[tree.size]:
            self.confirmed_lines.add(leaf)
        if tree.size <= self.replayed_to:
            return
        self.replayed_to = tree.size
        examiner.count("events")
        if record is None:
            self._seq += 1
        else:
            self._judge([record])

    def _judge(self, records: list[Record]) -> None:
        examiner, observers = self.examiner, self._of_records
        examiner.report.cover(records[0].at, records[-1].at)
        for record in records:
            event = record.event
            examiner.seq, examiner.round = record.seq, getattr(event, "round", None)
            if record.seq != self._seq + 1:
                examiner.agrees(Fault.WRONG_SEQUENCE, "the sequence number", self._seq + 1, record.seq)
            if record.at < self._at:
                message = f"the event is {self._at - record.at} ms earlier than the one before"
                examiner.find(Fault.TIME_RUNS_BACKWARDS, message, self._at, record.at)
            self._seq, self._at = record.seq, record.at
            self._ledger.check(self._operator, record, examiner)
            for observer in observers:
                observer.on_record(examiner.stream, record)
            if type(event) is LogResumed:
                check_resumption(event, record.seq, self._epoch, examiner)
                self._epoch = event.epoch
            else:
                self._replay(record)

    def _replay(self, record: Record) -> None:
        try:
            if self._audit:
                self._audit.check(record)
            elif not (table_id := table_of(self._origin.stream)):
                self._audit = MembershipAudit(self.examiner, self._origin.stream)
                self._audit.check(record)
            elif not self._has_stopped:
                self._audit = TableAudit(
                    self.examiner, table_id, record.event, self._observers, self._is_midway
                )
        except CannotReplay:
            self._audit, self._has_stopped = None, True
            self.examiner.leave_unchecked(
                Gap.STOPPED_EARLY, f"no card or payout after event {record.seq} was checked"
            )
