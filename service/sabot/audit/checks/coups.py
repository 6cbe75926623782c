"""Checks the small proof of one coup with the same replay as a whole log."""

from msgspec.structs import replace

from sabot.audit.checks.observer import Observers
from sabot.audit.checks.tables import CannotReplay, TableAudit
from sabot.audit.reading import proven_record
from sabot.audit.report import Examiner, Fault, Gap
from sabot.log.coup_proof import CoupProof
from sabot.log.streams import table_of
from sabot.table import events as e


def check_coup_proof(proof: CoupProof, examiner: Examiner, observers: Observers) -> None:
    audit: TableAudit | None = None
    table_id, seq, is_resolved = table_of(proof.signed.origin.stream) or "", 0, False
    try:
        for proven in proof.content.events:
            record = proven_record(proven, proof.signed.checkpoint, examiner)
            if record is None or record.seq <= seq:
                raise CannotReplay
            seq, event = record.seq, record.event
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
