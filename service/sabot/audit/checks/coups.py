"""Checks the small proof of one coup with the same replay as a whole log."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from sabot.audit.checks.observer import Observers
from sabot.audit.checks.proof_parts import flaw_of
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
    findings = examiner.report.findings
    for proven in proof.content.events:
        found = len(findings)
        record = proven_record(proven, proof.signed.checkpoint, examiner)
        if record is None or len(findings) > found:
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


def _whole_coup(proof: CoupProof, keys: Sequence[VerifierKey], examiner: Examiner) -> list[Record]:
    redacted, proven = _redacted(proof, keys, examiner), list(_proven(proof, examiner))
    examiner.seq = examiner.round = None
    records = sorted([*redacted, *proven], key=lambda each: each.seq)
    if any(later.seq <= earlier.seq for each in (proven, records) for earlier, later in pairwise(each)):
        flaw: tuple[Fault, str] | None = Fault.CUT_SHORT, "its events are not in the log's order"
    else:
        flaw = flaw_of(records, proof.content)
    if flaw:
        examiner.find(flaw[0], f"this is not the proof that the house gave: {flaw[1]}; fetch it again")
        raise CannotReplay
    return records


def _replay(records: list[Record], proof: CoupProof, examiner: Examiner, observers: Observers) -> None:
    examiner.seq = records[0].seq
    examiner.count("events")
    table_id = table_of(proof.signed.origin.stream) or ""
    audit = TableAudit(examiner, table_id, records[0].event, observers, midway=True)
    first_card = next(each.event for each in records if isinstance(each.event, e.CardDrawn))
    for before, record in pairwise(records):
        event = record.event
        examiner.seq, examiner.round = record.seq, getattr(event, "round", None)
        examiner.count("events")
        if record.at < before.at:
            examiner.find(
                Fault.TIME_RUNS_BACKWARDS, "the event is earlier than the one before", before.at, record.at
            )
        if isinstance(event, e.ShoeShuffled):
            for seed_hash in proof.content.seed_hashes:
                audit.check(replace(record, event=e.ClientSeedAdded(event.shoe, seed_hash)))
        if isinstance(event, e.RoundOpened) and audit.shoes.live:
            audit.shoes.live.skip_to(first_card, proof.content.beacons)
        audit.check(record)
        if isinstance(event, e.RoundOpened) and audit.rounds.current:
            audit.rounds.current.bets.is_whole = False
    audit.rounds.hand_over_rounds(goes_on=True)
    if (round_ := audit.rounds.current) and round_.bets.unpaid:
        message = f"the proof holds a bet of round {round_.number} but not its payout"
        examiner.leave_unchecked(Gap.ROUND_UNFINISHED, message, at_stake=round_.bets.outstanding())


def check_coup_proof(
    proof: CoupProof, keys: Sequence[VerifierKey], examiner: Examiner, observers: Observers
) -> None:
    try:
        _replay(_whole_coup(proof, keys, examiner), proof, examiner, observers)
    except CannotReplay:
        examiner.leave_unchecked(Gap.STOPPED_EARLY, "the proof's cards and payouts were not checked")
    message = "a coup's proof shows nothing of other rounds and bets, or of balances"
    examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message)
