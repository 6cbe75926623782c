"""Checks the small proof of one coup with the same replay as a whole log."""

from collections.abc import Iterator, Sequence
from heapq import merge

from msgspec.structs import replace

from sabot.audit.checks.observer import Observers
from sabot.audit.checks.signatures import check_signature
from sabot.audit.checks.tables import CannotReplay, TableAudit
from sabot.audit.reading import proven_record
from sabot.audit.report import Examiner, Fault, Gap
from sabot.log.coup_proof import CoupProof
from sabot.log.lines import Record
from sabot.log.notes import BadNote, Note, VerifierKey
from sabot.log.redaction import redacted_records
from sabot.log.streams import table_of
from sabot.table import events as e


def _proven(proof: CoupProof, examiner: Examiner) -> Iterator[Record]:
    for proven in proof.content.events:
        if (record := proven_record(proven, proof.signed.checkpoint, examiner)) is None:
            raise CannotReplay
        yield record


def _redacted(proof: CoupProof, keys: Sequence[VerifierKey], examiner: Examiner) -> list[Record]:
    """The events that a player's proof carries in a signed note, because their lines hold staff's data."""
    if proof.content.redacted is None:
        return []
    try:
        note = Note.parse(proof.content.redacted)
        check_signature(note, "note of redacted lines", keys, examiner)
        records = redacted_records(note, str(proof.signed.origin))
    except BadNote as error:
        examiner.find(Fault.BAD_SIGNATURE, f"the note of redacted lines does not fit: {error}")
        raise CannotReplay from None
    message = (
        "the table's settings and limits are signed by the house without `max_loss`, and not proven to be those of "
        "the log; the rules and the salt are proven by the round's opening"
    )
    examiner.leave_unchecked(Gap.LINES_REDACTED, message)
    return records


def check_coup_proof(
    proof: CoupProof, keys: Sequence[VerifierKey], examiner: Examiner, observers: Observers
) -> None:
    audit: TableAudit | None = None
    table_id, seq, is_resolved = table_of(proof.signed.origin.stream) or "", 0, False
    try:
        for record in merge(
            _redacted(proof, keys, examiner), _proven(proof, examiner), key=lambda each: each.seq
        ):
            if record.seq <= seq:
                raise CannotReplay
            seq, event = record.seq, record.event
            examiner.seq, examiner.round = seq, getattr(event, "round", None)
            examiner.count("events")
            if audit is None:
                audit = TableAudit(examiner, table_id, event, observers, midway=True)
                continue
            if isinstance(event, e.ShoeShuffled):
                for seed_hash in proof.content.seed_hashes:
                    audit.check(replace(record, event=e.ClientSeedAdded(event.shoe, seed_hash)))
            if isinstance(event, e.RoundOpened) and audit.shoes.live:
                audit.shoes.live.skip_to(event.position, proof.content.beacons)
            audit.check(record)
            is_resolved |= isinstance(event, e.RoundResolved)
    except CannotReplay:
        is_resolved = False
    if not is_resolved:
        examiner.find(Fault.CUT_SHORT, "the proof does not lead, in order, to a resolved round")
    if audit:
        audit.rounds.hand_over_rounds()
    message = "a coup's proof shows nothing of other rounds and bets, of balances, or of where its cards had to start"
    examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message)
