"""Audits exports: signature, tree and order here, and what the events say in the audits beside this."""

from base64 import b64encode
from collections.abc import Sequence

from sabot.audit.ledger import LedgerAudit
from sabot.audit.reading import read_event
from sabot.audit.report import MAX_FINDINGS, Claims, Examiner, Fault, Gap, Report, StreamSummary
from sabot.audit.rounds import Watcher
from sabot.audit.streams import CannotReplay, StreamAudit, audit_for
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import Export
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote, VerifierKey
from sabot.log.textfile import CutShort


class Audit:
    """Any number of exports, checked one after another under keys that the auditor trusts."""

    def __init__(self, keys: Sequence[VerifierKey], hash_key: bytes, claims: Claims) -> None:
        self._keys = keys
        self._hash_key = hash_key
        self._claims = claims
        self._ledgers: dict[str, LedgerAudit] = {}
        self._roots: dict[str, dict[int, set[bytes]]] = {}
        self._report = Report()

    def announce(self, checkpoint: Checkpoint) -> None:
        """Before any export is added, so that each is held to the shorter ones of its origin."""
        self._roots.setdefault(checkpoint.origin, {}).setdefault(checkpoint.size, set()).add(checkpoint.root)

    def add(self, export: Export, watch: Watcher | None = None) -> None:
        origin, checkpoint = export.origin, export.checkpoint
        examiner = Examiner(self._report, str(origin), self._claims)
        ledger = self._ledgers.setdefault(
            f"{origin.deployment}/{origin.operator}", LedgerAudit(self._hash_key)
        )
        signer = self._signer(export, examiner)
        self._report.streams.append(
            StreamSummary(str(origin), checkpoint.size, b64encode(checkpoint.root).decode(), signer)
        )
        roots = self._roots.get(checkpoint.origin, {})
        _Pass(export, examiner, ledger, audit_for(origin.stream, examiner, watch), roots).run()

    def finish(self) -> Report:
        report = self._report
        for operator, ledger in self._ledgers.items():
            ledger.finish(Examiner(report, operator, self._claims))
        for origin in sorted(report.registered - {stream.origin for stream in report.streams}):
            Examiner(report, origin, self._claims).leave_unchecked(
                Gap.STREAMS_NOT_SUPPLIED, "this table was not given"
            )
        return report

    def _signer(self, export: Export, examiner: Examiner) -> str | None:
        # Where the auditor holds the deployment's own key, another casino's does not vouch for it.
        keys = [key for key in self._keys if key.name == export.origin.deployment] or self._keys
        try:
            if signer := export.note.signer(keys):
                return signer.label
            given, signers = ", ".join(key.label for key in keys), ", ".join(map(str, export.note.signatures))
            message = f"the checkpoint is signed by {signers}, not by the given verifier key {given}"
            examiner.find(Fault.WRONG_SIGNER, message, given, signers)
        except BadNote as error:
            examiner.find(Fault.BAD_SIGNATURE, f"the checkpoint was altered: {error}")
        return None


class _Pass:
    """One pass over one export, which holds none of it in memory."""

    def __init__(
        self,
        export: Export,
        examiner: Examiner,
        ledger: LedgerAudit,
        audit: StreamAudit,
        roots: dict[int, set[bytes]],
    ) -> None:
        self._roots = roots
        self._export = export
        self._examiner = examiner
        self._ledger = ledger
        self._audit: StreamAudit | None = audit
        self._tree = Tree()
        self._seq = self._at = 0

    def run(self) -> None:
        examiner, checkpoint, tree = self._examiner, self._export.checkpoint, self._tree
        try:
            for number, line in self._export.events:
                examiner.seq, examiner.round = self._seq + 1, None
                if examiner.report.is_full:
                    examiner.leave_unchecked(Gap.STOPPED_EARLY, f"stopped after {MAX_FINDINGS} findings")
                    return
                if tree.size == checkpoint.size:
                    message = (
                        f"the file goes on at line {number}, past the {tree.size} events that are signed"
                    )
                    examiner.find(Fault.UNSIGNED_EVENTS, message)
                    break
                self._check(number, line)
        except CutShort as error:
            examiner.find(Fault.CUT_SHORT, str(error))
            return
        examiner.seq = examiner.round = None
        if tree.size < checkpoint.size:
            message = f"the file is cut short or lacks lines: it has {tree.size} of {checkpoint.size} events"
            examiner.find(Fault.CUT_SHORT, message, checkpoint.size, tree.size)
        elif tree.root() != checkpoint.root:
            message = "the events are not those that the checkpoint signed"
            examiner.find(Fault.ROOT_MISMATCH, message, checkpoint.root.hex(), tree.root().hex())
        if self._audit:
            self._audit.finish()

    def _check(self, number: int, line: bytes) -> None:
        examiner = self._examiner
        leaf, record = read_event(line, number, examiner)
        self._tree.append(leaf)
        if self._roots.get(self._tree.size, set()) - {self._export.checkpoint.root} and self._roots[
            self._tree.size
        ] != {self._tree.root()}:
            message = f"the first {self._tree.size} events are not those of another checkpoint of this origin"
            examiner.find(Fault.HISTORY_REWRITTEN, message)
        self._seq += 1
        examiner.count("events")
        if record is None:
            return
        examiner.seq, examiner.round = record.seq, getattr(record.event, "round", None)
        examiner.agrees(Fault.WRONG_SEQUENCE, "the sequence number", self._seq, record.seq)
        if record.at < self._at:
            message = f"the event is {self._at - record.at} ms earlier than the one before"
            examiner.find(Fault.TIME_RUNS_BACKWARDS, message, self._at, record.at)
        self._seq, self._at = record.seq, record.at
        self._ledger.check(record, self._tree.size, examiner)
        try:
            if self._audit:
                self._audit.check(record)
        except CannotReplay:
            self._audit = None
            examiner.leave_unchecked(
                Gap.STOPPED_EARLY, f"no card or payout after event {record.seq} was checked"
            )
