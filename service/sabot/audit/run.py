"""One audit: any number of documents, under keys that the auditor trusts."""

from base64 import b64encode
from collections.abc import Sequence

from sabot.audit.checks.coups import check_coup_proof
from sabot.audit.checks.ledger import LedgerAudit
from sabot.audit.checks.observer import Observers
from sabot.audit.checks.signatures import check_signature
from sabot.audit.checks.voids import VoidAudit
from sabot.audit.report import Examiner, Fault, Gap, Report, StreamSummary
from sabot.audit.scratch import Scratch
from sabot.audit.stream_replay import StreamReplay
from sabot.errors import Unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.closings import Arrival
from sabot.log.coup_proof import CoupProof
from sabot.log.documents import Document
from sabot.log.export import Export
from sabot.log.manifest import Manifest, SignedManifest
from sabot.log.notes import VerifierKey
from sabot.log.receipts import Receipt
from sabot.log.streams import CASHIER, HOUSE, Origin, table_of
from sabot.table.events import BetPlaced


class Audit:
    """Use in three steps: `announce` every document, kept checkpoint and receipt; `read` the documents in
    `reading_order`; then `finish`.
    """

    def __init__(self, keys: Sequence[VerifierKey], scratch: Scratch, observers: Observers = ()) -> None:
        self.report = Report()
        self.ledger = LedgerAudit(self.report, scratch)
        self.voids = VoidAudit()
        self._keys = keys
        self._scratch = scratch
        self._observers = [self.voids, *observers]
        self._histories: dict[Origin, StreamReplay] = {}
        self._epochs: dict[tuple[str, str], int] = {}
        self._signed_sizes: dict[Origin, int] = {}
        self._exported: set[Origin] = set()
        self._reading: StreamReplay | None = None
        self._manifests: list[Manifest] = []
        self._kept: list[SignedCheckpoint] = []
        self._receipts: list[Receipt] = []

    def examiner(self, stream: object) -> Examiner:
        return Examiner(self.report, str(stream), self._scratch)

    def _history(self, origin: Origin) -> StreamReplay:
        """The replay of a stream.

        All epochs share one, so a new epoch is checked against all that was signed before.
        """
        key = origin.in_any_epoch
        if key not in self._histories:
            self._histories[key] = StreamReplay(origin, self.examiner(origin), self.ledger, self._observers)
        return self._histories[key]

    def _latest(self, origin: Origin) -> Origin:
        """The same origin, with the highest epoch that any document shows for its operator."""
        return origin._replace(epoch=self._epochs.get(origin[:2], origin.epoch))

    def announce(self, document: Document) -> None:
        origin = document.manifest.origin if isinstance(document, SignedManifest) else document.signed.origin
        self._epochs[origin[:2]] = max(origin.epoch, self._latest(origin).epoch)
        if isinstance(document, SignedManifest):
            manifest = document.manifest
            check_signature(document.note, "manifest", self._keys, self.examiner(manifest.origin.prefix))
            self._manifests.append(manifest)
            for origin, checkpoint in manifest.streams.items():
                self._history(origin).expect(checkpoint.size, checkpoint.root, "the manifest")
                self._history(origin).still_at[checkpoint.size] = manifest.at
            return
        history, source = self._history(document.signed.origin), "another export of this stream"
        history.expect(*document.signed.checkpoint[1:], source)
        if isinstance(document, Export):
            self._exported.add(origin.in_any_epoch)
        if isinstance(document, Export) and document.slice:
            history.expect(document.first_seq - 1, document.tree_before().root(), source)
            history.expect(*document.end, source)

    def announce_kept(self, kept: SignedCheckpoint) -> None:
        if check_signature(kept.note, "kept checkpoint", self._keys, self.examiner(kept.origin)):
            self._history(kept.origin).expect(*kept.checkpoint[1:], "the checkpoint that was kept")
            self._kept.append(kept)

    def announce_arrival(self, arrival: Arrival) -> None:
        self.announce_kept(kept := SignedCheckpoint.parse(arrival.checkpoint))
        held = self.report.witnessed.setdefault((kept.origin.in_any_epoch, arrival.round), [])
        held.append((kept.checkpoint.size, arrival.arrived_at))

    def announce_receipt(self, receipt: Receipt) -> None:
        if check_signature(receipt.note, "receipt", self._keys, self.examiner(receipt.origin)):
            for record in receipt.records:
                self._history(receipt.origin).lines[record.seq].add(record.line)
            self._receipts.append(receipt)

    def read(self, document: Document) -> None:
        if isinstance(document, SignedManifest):
            return
        (note, checkpoint, origin), examiner = document.signed, self.examiner(document.signed.origin)
        # Finish one stream before the next, to free the memory of its rounds.
        if self._reading and self._reading is not self._history(origin):
            self._reading.finish()
            self._reading = None
        signer = check_signature(note, "checkpoint", self._keys, examiner)
        self.report.streams.append(
            StreamSummary(str(origin), checkpoint.size, b64encode(checkpoint.root).decode(), signer)
        )
        latest = self._latest(origin)
        self._signed_sizes[latest] = max(self._signed_sizes.get(latest, 0), checkpoint.size)
        if isinstance(document, CoupProof):
            # An export of the same table may hold the round too, and a report must count it once.
            is_exported = origin.in_any_epoch in self._exported
            check_coup_proof(document, self._keys, examiner, [] if is_exported else self._observers)
            self._history(origin).confirmed_lines |= {each.line.encode() for each in document.content.events}
        else:
            self._reading = self._history(origin)
            self._reading.examiner.stream = str(latest)
            self._reading.read(document)

    def finish(self) -> Report:
        if self._reading:
            self._reading.finish()
        complete_to = self._check_manifests()
        self.ledger.finish(complete_to)
        self.report.coverage = "whole" if complete_to else "partial"
        for due_by, if_overdue, if_in_time in self.report.debts:
            if max(each.examiner.now for each in self._histories.values()) > due_by:
                self.report.findings.append(if_overdue)
            else:
                self.report.unchecked.append(if_in_time)
        self._check_kept()
        if self._kept and not self.report.checked["kept_checkpoints"] and not self.report.findings:
            raise Unusable(
                "none of the kept checkpoints lies within what was given, so nothing was proven by them"
            )
        self._check_receipts()
        return self.report

    def _check_manifests(self) -> dict[str, int]:
        """Returns, by stream, the size of the latest manifest all of whose streams were read whole."""
        complete_to, listed = dict[str, int](), set[Origin]()
        for house, at, streams in sorted(self._manifests, key=lambda each: each.at):
            manifest = Manifest(
                self._latest(house), at, {self._latest(o): each for o, each in streams.items()}
            )
            origins = {*manifest.streams, manifest.origin, manifest.origin._replace(stream=CASHIER)}
            house_size = manifest.streams[manifest.origin].size if manifest.origin in manifest.streams else 0
            origins |= {
                origin
                for origin, seq in self.report.registered.items()
                if origin.prefix == manifest.origin.prefix and seq <= house_size
            }
            listed |= origins
            for origin in sorted(
                each for each in origins - self.report.registered.keys() if table_of(each.stream)
            ):
                if self._history(manifest.origin).is_supplied:
                    self.examiner(origin).find(
                        Fault.MISPLACED_EVENT, "the house stream never registered this table"
                    )
            if all([self._is_whole(manifest, origin) for origin in sorted(origins)]):  # noqa: C419
                complete_to |= {str(origin): each.size for origin, each in manifest.streams.items()}
        for origin in sorted(self.report.registered.keys() - listed):
            if not self._history(origin).is_supplied:
                self.examiner(origin).leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, "this table was not given")
        supplied = {
            self._latest(origin) for origin, history in self._histories.items() if history.is_supplied
        }
        for house in sorted({origin._replace(stream=HOUSE) for origin in supplied} - supplied - listed):
            message = "without the house stream, nothing shows which other tables the operator has"
            self.examiner(house).leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message)
        return complete_to

    def _is_whole(self, manifest: Manifest, origin: Origin) -> bool:
        history = self._history(origin)
        if (listed := manifest.streams.get(origin)) is None:
            message = "the operator has this stream, but its manifest leaves it out"
        elif not (history.is_supplied and history.is_unbroken and history.replayed_to >= listed.size):
            message = f"the manifest lists {listed.size} events, but they were not all given"
        else:
            return True
        self.examiner(origin).find(Fault.STREAM_MISSING, message)
        return False

    def _check_kept(self) -> None:
        signed_sizes = self._signed_sizes
        whole_operators = {manifest.origin[:2] for manifest in self._manifests}
        for _, (_, size, _), origin in self._kept:
            examiner, name = self.examiner(origin), self._latest(origin)
            if name in signed_sizes and size in self._history(origin).confirmed_sizes:
                examiner.count("kept_checkpoints")
            elif name in signed_sizes and size > signed_sizes[name]:
                message = f"a kept checkpoint has {size} events: this export is older, or the log was cut"
                examiner.find(Fault.HISTORY_REWRITTEN, message, size, signed_sizes[name])
            elif name not in signed_sizes and origin[:2] in whole_operators:
                examiner.find(
                    Fault.STREAM_MISSING, "a kept checkpoint shows this stream, but the export lacks it"
                )
            else:
                examiner.leave_unchecked(
                    Gap.STREAMS_NOT_SUPPLIED, f"no export reaches the kept checkpoint at event {size}"
                )

    def _check_receipts(self) -> None:
        for _, origin, records in self._receipts:
            history, examiner, event = self._history(origin), self.examiner(origin), records[1].event
            examiner.seq, examiner.round = records[1].seq, getattr(event, "round", None)
            if all(record.line in history.confirmed_lines for record in records):
                examiner.count("receipts")
                continue
            is_reached = history.is_unbroken and history.replayed_to >= records[1].seq
            cause = "the log has other lines in its place" if is_reached else "no export given reaches it"
            at_stake = {event.currency: event.stake} if isinstance(event, BetPlaced) else None
            message = f"the house signed a receipt for this {event.type}, but {cause}"
            examiner.find(Fault.RECEIPT_NOT_IN_LOG, message, records[1].line.decode(), None, at_stake)


def reading_order(document: Document) -> tuple[str, int]:
    if isinstance(document, SignedManifest):
        return "", 0
    return str(document.signed.origin.in_any_epoch), document.first_seq if isinstance(document, Export) else 0
