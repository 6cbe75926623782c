"""One audit: any number of documents, under keys that the auditor trusts."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from sabot.audit.attribution import is_proof_sound, signed_among
from sabot.audit.checks.coups import check_coup_proof
from sabot.audit.checks.ledger import LedgerAudit
from sabot.audit.checks.observer import Observers
from sabot.audit.checks.signatures import check_signature
from sabot.audit.checks.voids import EarlyEndAudit, VoidAudit
from sabot.audit.debts import judge_debts
from sabot.audit.evidence import Evidence
from sabot.audit.histories import Histories
from sabot.audit.manifests import Manifests
from sabot.audit.reading import proven_record
from sabot.audit.report import Examiner, Report, StreamSummary, Unchecked
from sabot.audit.scratch import Scratch
from sabot.audit.statements import Statement
from sabot.audit.stream_replay import StreamReplay
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.closings import Arrival
from sabot.log.cosignatures import NO_WITNESSES, Witnesses
from sabot.log.coup_proof import CoupProof
from sabot.log.documents import Document
from sabot.log.export import Export, ProvenLine
from sabot.log.manifest import SignedManifest
from sabot.log.notes import VerifierKey
from sabot.log.receipts import Receipt
from sabot.log.streams import Origin, stream_order


class Audit:
    """Use in three steps: `announce` every document, kept checkpoint and receipt; `read` the documents in
    `reading_order`; then `finish`.
    """

    def __init__(
        self,
        keys: Sequence[VerifierKey],
        scratch: Scratch,
        observers: Observers = (),
        witnesses: Witnesses = NO_WITNESSES,
    ) -> None:
        self.report = Report()
        self.ledger = LedgerAudit(self.report, scratch)
        self.voids, self.early_ends = VoidAudit(), EarlyEndAudit()
        self._keys, self.witnesses, self._scratch = keys, witnesses, scratch
        self._observers = [self.voids, self.early_ends, *observers]
        self._histories = Histories(self.report, scratch, self.ledger, self._observers, witnesses)
        self._manifests = Manifests(self._histories)
        self._evidence = Evidence(self._histories, self._manifests)
        self._exported: set[Origin] = set()
        self._reading: StreamReplay | None = None
        # The indexes of the findings that the replay of exports has made.
        self._replayed: list[int] = []
        # What each sound proof leaves unchecked and is not routine.
        self._proof_gaps: list[tuple[SignedCheckpoint, Unchecked]] = []

    def examiner(self, stream: object) -> Examiner:
        return self._histories.examiner(stream)

    def announce(self, document: Document, folder: str | None = None) -> None:
        """`folder` names the export that the document came in. A manifest closes its own folder."""
        if isinstance(document, SignedManifest):
            manifest = document.manifest
            if check_signature(document.note, "manifest", self._keys, self.examiner(manifest.origin.prefix)):
                self._histories.see_epoch(manifest.origin)
                self._manifests.add(manifest, folder)
            return
        signed = document.signed
        self._histories.see_epoch(signed.origin)
        (history := self._histories[signed.origin]).watch(signed.checkpoint.size)
        if folder is not None:
            self._manifests.add_file(signed, folder)
        if isinstance(document, CoupProof):
            self.announce_lines(signed, document.content.events, "a coup's proof")
            return
        self._exported.add(signed.origin.in_any_epoch)
        if document.slice:
            history.watch(document.first_seq - 1)
            history.watch(document.slice.last_seq)
            history.signed.lines.setdefault(1, [])

    def announce_lines(self, signed: SignedCheckpoint, lines: Sequence[ProvenLine], source: str) -> None:
        """Hold every other document to a checkpoint, and to the lines that it proves."""
        # Whatever is wrong with them is reported when their document is read.
        (note, checkpoint, origin), quiet = signed, Examiner(Report(), str(signed.origin), self._scratch)
        if not check_signature(note, "checkpoint", self._keys, quiet):
            return
        stated = self._histories[origin].signed
        stated.roots[checkpoint.size].append(Statement(checkpoint.root, origin.epoch, source))
        for each in lines:
            quiet.report.findings.clear()
            if (record := proven_record(each, checkpoint, quiet)) and not quiet.report.findings:
                stated.lines[record.seq].append(Statement(record.line, origin.epoch, source))

    def announce_kept(self, kept: SignedCheckpoint, predates_exports: bool = False) -> None:
        if check_signature(kept.note, "kept checkpoint", self._keys, self.examiner(kept.origin)):
            self._evidence.add_kept(kept, predates_exports)

    def announce_arrival(self, arrival: Arrival) -> None:
        self.announce_kept(kept := SignedCheckpoint.parse(arrival.checkpoint))
        held = self.report.arrivals.setdefault((kept.origin.in_any_epoch, arrival.round), [])
        held.append((kept.checkpoint.size, arrival.arrived_at))

    def announce_receipt(self, receipt: Receipt) -> None:
        if check_signature(receipt.note, "receipt", self._keys, self.examiner(receipt.origin)):
            self._evidence.add_receipt(receipt)

    def read(self, document: Document) -> None:
        if isinstance(document, SignedManifest):
            return
        (note, checkpoint, origin), examiner = document.signed, self.examiner(document.signed.origin)
        # Finish one stream before the next, to free the memory of its rounds.
        if self._reading is not self._histories[origin]:
            self._finish_stream()
        signer = check_signature(note, "checkpoint", self._keys, examiner)
        self.report.streams.append(
            StreamSummary(str(origin), checkpoint.size, b64encode(checkpoint.root).decode(), signer)
        )
        if isinstance(document, CoupProof):
            self._read_proof(document, examiner, bool(signer))
            return
        self._reading = self._histories[origin]
        self._reading.examiner.stream = str(self._histories.latest(origin))
        with self._noting(self._replayed):
            self._reading.read(document, bool(signer))

    def _read_proof(self, proof: CoupProof, examiner: Examiner, is_signed: bool) -> None:
        report, origin = self.report, proof.signed.origin
        # An export of the same table may hold the round too, and a report must count it once.
        observers = [] if origin.in_any_epoch in self._exported else self._observers
        debts, gaps = len(report.debts), len(report.unchecked)
        with self._noting(found := list[int]()):
            check_coup_proof(proof, self._keys, examiner, observers)
        # A proof does not show where its stream ends, so nothing in it can be overdue.
        report.unchecked += [replace(each.if_in_time, routine=False) for each in report.debts[debts:]]
        del report.debts[debts:]
        if is_signed and is_proof_sound(report.findings[place] for place in found):
            report.attribute(found)
            self._proof_gaps += [(proof.signed, gap) for gap in report.unchecked[gaps:] if not gap.routine]
        for each in proof.content.events:
            if record := proven_record(each, proof.signed.checkpoint, Examiner(Report(), "", self._scratch)):
                report.cover(record.at, record.at)
                # No anchor can be tied to a proof, so only an export of the table can show it as witnessed.
                if origin.in_any_epoch not in self._exported:
                    self._histories.witnessing["/".join(origin[:2])].waiting.setdefault(
                        origin.stream, record.at
                    )

    def _close_proof_gaps(self) -> None:
        """An export that reaches a proof's checkpoint shows all that the proof leaves out."""
        shown = {
            id(gap)
            for (_, checkpoint, origin), gap in self._proof_gaps
            if (history := self._histories[origin]).is_sound and history.unbroken_to >= checkpoint.size
        }
        self.report.unchecked[:] = [gap for gap in self.report.unchecked if id(gap) not in shown]

    def _finish_stream(self) -> None:
        if self._reading:
            with self._noting(self._replayed):
                self._reading.finish()
        self._reading = None

    def finish(self) -> Report:
        report, histories = self.report, self._histories
        self._finish_stream()
        self._close_proof_gaps()
        with self._noting(across := list[int]()):
            complete_to = self._manifests.check()
        self._manifests.check_files()
        with self._noting(across):
            self.ledger.finish(complete_to, self._manifests.periods)
            judge_debts(histories, self._manifests)
        with self._noting(conflicts := list[int]()):
            self._evidence.check()
        report.attribute(signed_among(self._replayed, histories))
        report.attribute(signed_among(across, histories, across_streams=True))
        report.attribute(conflicts)
        self._evidence.check_order()
        self._manifests.state_coverage()
        if self.witnesses.keys:
            self._judge_witnessing()
        return report

    def _judge_witnessing(self) -> None:
        report = self.report
        operators = sorted({"/".join(each.origin.split("/")[:2]) for each in report.streams})
        times = [
            self._histories.witnessing[each].finish(self.examiner(each), report.last_at or 0)
            for each in operators
        ]
        report.witnessed_until = None if None in times else min(filter(None, times), default=None)

    @contextmanager
    def _noting(self, places: list[int]) -> Iterator[None]:
        """Add to `places` the index of each finding that is made meanwhile."""
        start = len(self.report.findings)
        yield
        places.extend(range(start, len(self.report.findings)))


def reading_order(document: Document) -> tuple[object, ...]:
    if isinstance(document, SignedManifest):
        return ()
    origin, first_seq = document.signed.origin, document.first_seq if isinstance(document, Export) else 0
    return *origin[:2], stream_order(origin.stream), first_seq, -origin.epoch
