"""Proofs that need no export: of one event, of one checkpoint extending another, and of one coup."""

from typing import NamedTuple

from sabot.app.bets.lookup import read_bet
from sabot.app.checkpoints import proven_line, signed_tree
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.game.beacon import randomness_of
from sabot.log.coup_proof import FORMAT, ProofFile
from sabot.log.proofs import prove_consistency
from sabot.store.derived.rounds import Rounds


class Inclusion(NamedTuple):
    checkpoint: str
    line: str
    proof: list[bytes]


class Consistency(NamedTuple):
    checkpoint: str
    proof: list[bytes]


def inclusion(service: Service, caller: Caller, name: str, seq: int, size: int | None) -> Inclusion:
    stored, size, note = signed_tree(service, caller, name, size)
    if seq > size:
        raise invalid("seq", f"the checkpoint covers only {size} events")
    proven = proven_line(stored, seq, size)
    return Inclusion(note, proven.line, proven.proof)


def consistency(service: Service, caller: Caller, name: str, old_size: int, size: int | None) -> Consistency:
    stored, size, note = signed_tree(service, caller, name, size)
    if old_size > size:
        raise invalid("old_size", f"the checkpoint covers only {size} events")
    return Consistency(note, prove_consistency(stored.subtree, old_size, size))


def coup(service: Service, caller: Caller, table_id: str, number: int, bet_id: str | None) -> ProofFile:
    rounds = Rounds(service.store, caller.operator, table_id)
    record = rounds.replay(span := rounds.require_span(number))
    if record.winner is None or span.closed is None or span.ended is None:
        raise Refusal(Code.ROUND_NOT_DEALT, f"round {number} is {record.status}, so it has no coup", "round")
    committed, shuffled = rounds.shoe_span(record.opened.shoe)
    # The next shoe's commitment follows the shuffle.
    seqs = {
        1,
        committed,
        shuffled,
        shuffled + 1,
        span.opened,
        span.closed,
        *range(span.ended - record.coup.size - bool(record.beacon_signature), span.ended + 1),
    }
    if bet_id:
        bet = read_bet(service, caller, bet_id)
        if (bet.table_id, bet.placed.round) != (table_id, number):
            raise invalid("bet", "was placed on another round")
        seqs |= {each.seq for each in (bet.record, bet.ended) if each}
        # A payout that follows its round's settlement is late, and a verifier must see both to accept it.
        if bet.ended and (settled := rounds.settlement(number)) and settled.seq < bet.ended.seq:
            seqs.add(settled.seq)
    seeds = rounds.seed_hashes(record.opened.shoe, shuffled)
    earlier = rounds.of_shoe(record.opened.shoe, number - 1) if record.beacon_signature else ()
    signed = {each.opened.position: each.beacon_signature for each in earlier if each.beacon_signature}
    beacons = [(position, randomness_of(signature)) for position, signature in signed.items()]
    stored, size, note = signed_tree(service, caller, rounds.stream.name)
    return ProofFile(note, FORMAT, [proven_line(stored, seq, size) for seq in sorted(seqs)], seeds, beacons)
