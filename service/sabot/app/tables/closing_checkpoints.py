"""Signs the checkpoint that fixes a beacon round's bets before its beacon exists."""

from sabot.app.checkpoints import proven_line, signed_tree
from sabot.app.operators.authentication import keyless_caller
from sabot.app.service import Service
from sabot.log.closings import Closing
from sabot.log.lines import Record, event_of
from sabot.store.derived.rounds import Rounds
from sabot.table.events import BettingClosed, RoundOpened, RoundVoided


def closing_of(service: Service, operator: str, table_id: str, record: Record) -> Closing | None:
    """Return the closing checkpoint with its proofs, or None if the event does not end betting on a beacon round."""
    if not isinstance(record.event, BettingClosed | RoundVoided):
        return None
    rounds = Rounds(service.store, operator, table_id)
    opening = rounds.stream.record(rounds.require_span(record.event.round).opened)
    if (opened := event_of(opening, RoundOpened)).beacon_round is None:
        return None
    caller = keyless_caller(service.store, operator)
    stored, size, note = signed_tree(service, caller, rounds.stream.name, record.seq)
    seqs = (rounds.shoe_span(opened.shoe)[1], opening.seq, size)
    return Closing(opened.round, note, [proven_line(stored, seq, size) for seq in seqs])
