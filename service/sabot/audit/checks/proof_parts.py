"""Checks that a coup's proof has all of its parts and no others.

The house signs each line, but not the choice of lines, the client seeds or the earlier beacons. Anyone can change
those, so a proof that fails here says nothing against the house, and is not replayed.
"""

from collections.abc import Sequence

from sabot.audit.report import Fault
from sabot.game.shoe import mix_salt
from sabot.log.coup_proof import ProofFile
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.state import hash_beacons

_OF_THE_ROUND = (
    *(e.RoundOpened, e.BettingClosed, e.BeaconReceived, e.CardDrawn, e.RoundResolved),
    *(e.BetPlaced, e.BetCancelled, e.BetSettled, e.RoundSettled),
)


def flaw_of(records: Sequence[Record], proof: ProofFile) -> tuple[Fault, str] | None:
    events = [record.event for record in records]
    opened = next((event for event in events if isinstance(event, e.RoundOpened)), None)
    if opened is None:
        return Fault.CUT_SHORT, "it lacks the round's opening"
    if missing := _missing(records, opened):
        return Fault.CUT_SHORT, f"it lacks {missing}"
    for event in events[1:]:
        is_own = (
            (isinstance(event, _OF_THE_ROUND) and event.round == opened.round)
            or (isinstance(event, e.ShoeShuffled) and event.shoe == opened.shoe)
            or (isinstance(event, e.ShoeCommitted) and event.shoe in (opened.shoe, opened.shoe + 1))
        )
        if not is_own:
            return Fault.ROOT_MISMATCH, f"it has a {event.type} that is no part of this coup"
    if mix_salt(bytes.fromhex(opened.commitment), map(bytes.fromhex, proof.seed_hashes)).hex() != opened.salt:
        return Fault.ROOT_MISMATCH, "its client seeds do not give the round's salt"
    if hash_beacons(proof.beacons) != (opened.beacons_hash or hash_beacons([])):
        return Fault.ROOT_MISMATCH, "its earlier beacons do not give the round's `beacons_hash`"
    return None


def _missing(records: Sequence[Record], opened: e.RoundOpened) -> str | None:
    events = [record.event for record in records]
    types = {type(event) for event in events}
    for kind in (e.TableOpened, e.ShoeShuffled, e.BettingClosed, e.CardDrawn, e.RoundResolved):
        if kind not in types:
            return f"a {kind.type}"
    if {opened.shoe, opened.shoe + 1} - {each.shoe for each in events if isinstance(each, e.ShoeCommitted)}:
        return "a shoe's commitment"
    # The beacon, the cards and the result are one append, so no other event can lie among them.
    deal = [
        each.seq
        for each in records
        if isinstance(each.event, e.BeaconReceived | e.CardDrawn | e.RoundResolved)
    ]
    first = next(event for event in events if isinstance(event, e.CardDrawn))
    has_beacon = e.BeaconReceived in types
    is_anchored = has_beacon or any(
        each.seq == deal[0] - 1 for each in records if type(each.event) is e.BettingClosed
    )
    if deal[-1] - deal[0] >= len(deal) or (first.position > opened.position and not is_anchored):
        return "a card"
    if opened.beacon_round and not is_anchored:
        return "the beacon"
    placed = {event.bet for event in events if isinstance(event, e.BetPlaced)}
    if any(isinstance(event, e.BetSettled | e.BetCancelled) and event.bet not in placed for event in events):
        return "the bet that is paid"
    if e.RoundSettled not in types and any(
        isinstance(event, e.BetSettled) and event.late for event in events
    ):
        return "the round_settled before a late payout"
    return None
