"""Replays one stream across all its exports and slices, and notes what each sound file states."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from sabot.audit.checks.anchors import AnchorAudit
from sabot.audit.checks.ledger import LedgerAudit
from sabot.audit.checks.observer import Observer, Observers
from sabot.audit.checks.resumptions import check_quoted_root, check_resumption
from sabot.audit.checks.streams import MembershipAudit
from sabot.audit.checks.tables import CannotReplay, TableAudit
from sabot.audit.checks.witnessing import Heads, Witnessing
from sabot.audit.reading import in_blocks, proven_record, read_event
from sabot.audit.report import MAX_FINDINGS, Debt, Examiner, Fault, Gap
from sabot.audit.statements import Resumption, Statement, Statements
from sabot.house.events import LogResumed
from sabot.log.export import Export, SliceHeader
from sabot.log.lines import Record, decode_lines
from sabot.log.merkle import Tree
from sabot.log.proofs import check_consistency
from sabot.log.streams import ANCHORS, Origin, table_of
from sabot.log.textfile import CUT_SHORT, MAX_LINE_BYTES, CutShort, is_unfinished
from sabot.table.events import BetPlaced, BetSettled

ANCHOR, EXPORT, MANIFEST = "an anchor", "an export", "the manifest"
_EARLIER = "what was checked before"
NOT_SIGNED = "this is not what the house signed"

_Block = list[tuple[int, bytes]]
_BET_EVENTS = {BetPlaced, BetSettled}


class Ending(NamedTuple):
    """Where a run of joined files starts and ends, and what the house still owes there."""

    size_before: int
    size: int
    at: int
    debts: list[Debt]


class StreamReplay:
    def __init__(
        self,
        origin: Origin,
        examiner: Examiner,
        ledger: LedgerAudit,
        witnessing: Witnessing,
        observers: Observers,
    ) -> None:
        self._origin = origin
        self._operator = f"{origin.deployment}/{origin.operator}"
        self.examiner = examiner
        self._ledger = ledger
        self._witnessing, self.heads = witnessing, Heads(witnessing, origin.stream, examiner)
        self._observers = observers
        # `on_record` runs for every event, so it is called only on the observers that override it.
        self._of_records = [each for each in observers if type(each).on_record is not Observer.on_record]
        # A table's audit is made from its opening, which is the first event that is replayed.
        self._audit: TableAudit | MembershipAudit | AnchorAudit | None = None
        self._is_midway = self._has_stopped = False
        self._size_before = self._seq = self._at = 0
        self._epoch = 1
        self._unreadable_bytes = 0
        self._contradicted: set[int] = set()
        self.signed = Statements()
        # What the file being read states. It joins `signed` only if the file proves sound.
        self._stated, self._file_epoch = Statements(), 1
        # Whether the file being read continues what was replayed, and the `seq` in its latest readable line.
        self._continues, self._line_seq = True, 0
        self._is_line_broken = False
        # The root at `replayed_to`. It is empty while the file being read is moving that on.
        self._replayed_root = b""
        # What its findings have been labelled with. A continued audit can go through several epochs.
        self.names = {examiner.stream}
        self.endings: list[Ending] = []
        self.replayed_to = 0
        # How far the replay got from the first event with no gap, and the largest checkpoint of any export.
        self.unbroken_to = self.signed_size = 0
        self.is_supplied, self.is_sound, self.has_forked = False, True, False

    def watch(self, size: int) -> None:
        """Ask for the root at this size, and the times of the events on both sides of it."""
        for each in (size, size + 1):
            self.signed.roots.setdefault(each, [])

    def read(self, export: Export, is_signed: bool) -> None:
        """Exports must come in the order of their first events. Where they overlap, only the tree is checked."""
        examiner, tree, checkpoint = self.examiner, export.tree_before(), export.signed.checkpoint
        examiner.seq = examiner.round = None
        self.names.add(examiner.stream)
        self._stated, self._file_epoch = Statements(), export.signed.origin.epoch
        is_tied, opening = self._check_slice(export.slice, export) if export.slice else (True, None)
        self._continues, self._is_line_broken = True, False
        self.signed_size = max(self.signed_size, checkpoint.size)
        if not self.is_supplied or tree.size > self.replayed_to:
            self._start(tree, opening, export)
        self.watch(self.replayed_to)
        self._state_root(tree)
        self.heads.open()
        is_intact = self._take_all(export, tree)
        self.heads.close()
        self.has_forked |= not self._continues
        if self._continues and tree.size == self.replayed_to:
            self._replayed_root = tree.root()
        # A slice of the first shoe lacks only the opening, which its header holds.
        if export.first_seq <= max(self.unbroken_to, bool(opening)) + 1:
            self.unbroken_to = max(self.unbroken_to, tree.size)
        if not (is_signed and is_tied and is_intact):
            self.is_sound = False
            self._witnessing.is_sound &= self._origin.stream != ANCHORS
            return
        self._stated.roots[checkpoint.size].append(Statement(checkpoint.root, self._file_epoch, EXPORT))
        self.signed.add(self._stated)
        if (last := max(self._stated.resumptions, default=1)) > self._file_epoch:
            message = f"the checkpoint is of epoch {self._file_epoch}, but its events reach epoch {last}"
            examiner.find(Fault.WRONG_EPOCH, message, last, self._file_epoch)

    def _take_all(self, export: Export, tree: Tree) -> bool:
        """Returns whether the file's lines are exactly those that its header gives."""
        examiner, (size, root), is_read = self.examiner, export.end, True
        try:
            for block in self._up_to_each_head(in_blocks(export.events), tree):
                lines = [line for _, line in block]
                if not (is_read := self._take_block(lines, tree, size) or self._take_each(block, tree, size)):
                    break
        except CutShort as error:
            examiner.find(Fault.CUT_SHORT, str(error))
            return False
        examiner.seq = examiner.round = None
        if examiner.report.is_full:
            examiner.leave_unchecked(Gap.STOPPED_EARLY, f"stopped after {MAX_FINDINGS} findings")
            return False
        if (tree.size, tree.root()) == (size, root):
            return is_read
        is_cut = self._is_line_broken or (tree.size < size and self._line_seq < size)
        if is_cut or tree.size < size:
            held = tree.size - self._is_line_broken
            message = f"the file reaches {held} of {size} events: " + (
                CUT_SHORT if is_cut else "it lacks lines"
            )
            examiner.find(Fault.CUT_SHORT, message, size, held)
        if not is_cut:
            message = f"{NOT_SIGNED}: the events do not lead to the checkpoint's root"
            examiner.find(Fault.ROOT_MISMATCH, message, root.hex(), tree.root().hex())
        return False

    def _up_to_each_head(self, blocks: Iterator[_Block], tree: Tree) -> Iterator[_Block]:
        """Cut blocks where an anchor gives a root, and compare that root once the piece has been taken."""
        self._check_heads(tree)
        for block in blocks:
            while block:
                cut = head.size - tree.size if (head := self.heads.upcoming) else len(block)
                yield block[:cut]
                del block[:cut]
                self._check_heads(tree)

    def _check_heads(self, tree: Tree) -> None:
        # A file of another history is reported as that, and is not replayed.
        if not self._continues:
            self.heads.close()
        for head in self.heads.contradicted(tree, self._at):
            # One contradiction in each epoch is enough: every later root differs too.
            if head.epoch not in self._contradicted:
                self._contradicted.add(head.epoch)
                self._stated.roots[head.size].append(Statement(head.root, head.epoch, ANCHOR))
                self._state_root(tree)

    def move_on(self) -> None:
        """Forget what was signed, except the root that the next files must continue."""
        signed, size = self.signed, self.replayed_to
        self.signed = Statements(resumptions=signed.resumptions)
        self.signed.roots[size].append(Statement(self._replayed_root, self._file_epoch, _EARLIER))
        self._stated, self.signed_size, self._unreadable_bytes = Statements(), size, 0
        self._contradicted.clear()
        if isinstance(self._audit, TableAudit):
            self._audit.rounds.beacons.move_on()

    def finish(self) -> None:
        self.heads.catch_up()
        self.examiner.seq = self.examiner.round = None
        self.examiner.now, debts = self._at, self.examiner.report.debts
        others = len(debts)
        if isinstance(self._audit, TableAudit):
            # Where a manifest ends the stream, its debts count, whatever was signed later.
            is_listed = any(each.source == MANIFEST for each in self.signed.roots.get(self.replayed_to, ()))
            self._audit.finish(self.replayed_to < self.signed_size and not is_listed)
        self.endings.append(Ending(self._size_before, self.replayed_to, self._at, debts[others:]))
        del debts[others:]

    def _check_slice(self, header: SliceHeader, export: Export) -> tuple[bool, Record | None]:
        """Returns whether the header's proofs hold, and the table's opening."""
        checkpoint, findings = export.signed.checkpoint, self.examiner.report.findings
        before = len(findings)
        if header.last_seq and not check_consistency(
            *export.end, checkpoint.size, checkpoint.root, header.after
        ):
            self.examiner.find(Fault.ROOT_MISMATCH, f"{NOT_SIGNED}: the slice's hashes miss its checkpoint")
        for tie in header.ties:
            if not check_consistency(tie.size, tie.root, checkpoint.size, checkpoint.root, tie.proof):
                message = f"{NOT_SIGNED}: the slice's root at event {tie.size} misses its checkpoint"
                self.examiner.find(Fault.ROOT_MISMATCH, message)
            self._stated.roots[tie.size].append(Statement(tie.root, self._file_epoch, EXPORT))
        if opening := proven_record(header.opening, checkpoint, self.examiner) if header.opening else None:
            self._stated.lines[opening.seq].append(Statement(opening.line, self._file_epoch, EXPORT))
        return len(findings) == before, opening

    def _start(self, tree: Tree, opening: Record | None, export: Export) -> None:
        after = tree.size
        if self.is_supplied:
            self.finish()
            message = f"the slices do not join: events {self.replayed_to + 1} to {after} are in none of them"
            self.examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message)
        self.is_supplied, self._replayed_root = True, tree.root()
        self.replayed_to = self._size_before = self._seq = after
        self._audit, self._is_midway, self._has_stopped = None, after > 1, False
        self.heads.skip_to(after)
        if self._origin.stream == ANCHORS:
            self._audit = AnchorAudit(self.examiner, export.signed.origin, tree, self._witnessing)
        elif not table_of(self._origin.stream):
            self._audit = MembershipAudit(self.examiner, self._origin.stream)
        elif opening:
            self._replay(opening)
        elif after:
            self._has_stopped = True
            if export.end[0] > after and not (export.slice and export.slice.opening):
                message = (
                    f"no card or payout after event {after} was checked: the slice before it was not given"
                )
                self.examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message)

    def _state_root(self, tree: Tree) -> None:
        root = tree.root()
        self._stated.roots[tree.size].append(Statement(root, self._file_epoch, EXPORT))
        # Events of another history would break every rule if they were replayed after this one's.
        if tree.size == self.replayed_to and self._replayed_root:
            self._continues = root == self._replayed_root

    def _take_block(self, lines: list[bytes], tree: Tree, size: int) -> bool:
        """The fast path: process a block of lines at once.

        Returns False, having changed nothing, unless all lines are new and canonical, and no checkpoint or receipt
        refers to any of them.
        """
        report, seqs = self.examiner.report, range(tree.size + 1, tree.size + len(lines) + 1)
        is_plain = self.signed.roots.keys().isdisjoint(seqs) and self.signed.lines.keys().isdisjoint(seqs)
        is_new = self._continues and tree.size == self.replayed_to
        if not (is_plain and is_new and seqs.stop <= size) or report.is_full:
            return False
        if not (records := decode_lines(lines, canonical_only=True)):
            return False
        if LogResumed in map(type, map(attrgetter("event"), records)):
            return False
        tree.extend(lines)
        self.replayed_to, self._replayed_root = tree.size, b""
        self._line_seq, self._is_line_broken = records[-1].seq, False
        report.checked["events"] += len(lines)
        self._judge(records)
        return True

    def _take_each(self, block: _Block, tree: Tree, size: int) -> bool:
        """The slow path: process a block line by line. Returns whether to continue reading."""
        examiner = self.examiner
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
            if tree.size in self.signed.roots or tree.size == size:
                self._state_root(tree)
        return True

    def _take(self, number: int, line: bytes, tree: Tree) -> None:
        examiner = self.examiner
        leaf, record = read_event(line, number, examiner)
        if record and type(record.event) is LogResumed and tree.size == self.replayed_to and self._continues:
            check_quoted_root(record.event, tree, examiner)
        tree.append(leaf)
        self._is_line_broken = record is None and is_unfinished(line)
        if record is None:
            self._unreadable_bytes += len(line)
            if self._unreadable_bytes > MAX_LINE_BYTES:
                raise CutShort(
                    f"stopped at line {number}, after more than {MAX_LINE_BYTES} bytes that are no events"
                )
        else:
            self._note(record, tree.size)
        if tree.size in self.signed.lines:
            self._stated.lines[tree.size].append(Statement(leaf, self._file_epoch, EXPORT))
        if tree.size <= self.replayed_to or not self._continues:
            return
        self.replayed_to, self._replayed_root = tree.size, b""
        examiner.count("events")
        if record is None:
            self._seq += 1
        else:
            self._judge([record])

    def _note(self, record: Record, seq: int) -> None:
        self._line_seq = record.seq
        if seq in self.signed.roots:
            self._stated.times[seq] = record.at
        if type(record.event) is LogResumed:
            self._stated.resumptions[record.event.epoch] = Resumption(seq, record.at)

    def _judge(self, records: list[Record]) -> None:
        examiner, observers, operator = self.examiner, self._of_records, self._operator
        examiner.report.cover(records[0].at, records[-1].at)
        # A slice also holds events from before its period, and their anchors are not given.
        if self._origin.stream != ANCHORS and records[-1].at >= (start := examiner.period.start):
            self.heads.see(next(each.at for each in records if each.at >= start))
        seq, at, check_books = self._seq, self._at, self._ledger.check
        for record in records:
            event = record.event
            examiner.seq, examiner.round = record.seq, getattr(event, "round", None)
            if record.seq != seq + 1:
                examiner.agrees(Fault.WRONG_SEQUENCE, "the sequence number", seq + 1, record.seq)
            if record.at < at:
                message = f"the event is {at - record.at} ms earlier than the one before"
                examiner.find(Fault.TIME_RUNS_BACKWARDS, message, at, record.at)
            seq, at = record.seq, record.at
            check_books(operator, record, examiner)
            for observer in observers:
                observer.on_record(examiner.stream, record)
            # Nearly every event is a bet or its payout, and so takes the shortest way.
            if self._audit and type(event) in _BET_EVENTS:
                self._audit.check(record)
            elif type(event) is LogResumed:
                self._note(record, record.seq)
                check_resumption(event, record, self._origin, self._epoch, examiner)
                self._epoch = event.epoch
                if isinstance(self._audit, AnchorAudit):
                    self._audit.check(record)
            else:
                self._replay(record)
        self._seq, self._at = seq, at

    def _replay(self, record: Record) -> None:
        try:
            if self._audit:
                self._audit.check(record)
            elif not self._has_stopped and (table_id := table_of(self._origin.stream)):
                self._audit = TableAudit(
                    self.examiner, table_id, record.event, self._observers, self._is_midway
                )
        except CannotReplay:
            self._audit, self._has_stopped = None, True
            self.examiner.leave_unchecked(
                Gap.STOPPED_EARLY, f"no card or payout after event {record.seq} was checked"
            )
