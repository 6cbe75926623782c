"""Proofs that need no export: of one event, of one checkpoint extending another, and of one coup."""

from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from sabot.app.bets.lookup import read_bet
from sabot.app.checkpoints import proven_line, signed_tree
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.game.beacon import randomness_of
from sabot.log.coup_proof import FORMAT, ProofFile
from sabot.log.export import ProvenLine
from sabot.log.lines import Record, decode_line
from sabot.log.proofs import prove_consistency, prove_inclusion
from sabot.log.redaction import public_line, redacted_text
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import read_version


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


class CoupProver:
    """A coup's proof against the present checkpoint, and the means to prove its bets against the same one.

    `proof` and `lines` are for API keys. `public_proof` and `public_lines` are for players.
    """

    def __init__(self, service: Service, caller: Caller, table_id: str, number: int) -> None:
        rounds = Rounds(service.store, caller.operator, table_id)
        record = rounds.replay(span := rounds.require_span(number))
        if record.winner is None or span.closed is None or span.ended is None:
            raise Refusal(
                Code.ROUND_NOT_DEALT, f"round {number} is {record.status}, so it has no coup", "round"
            )
        committed, shuffled = rounds.shoe_span(record.opened.shoe)
        dealing = range(span.ended - record.coup.size - bool(record.beacon_signature), span.ended + 1)
        # The next shoe's commitment follows the shuffle.
        seqs = sorted({1, committed, shuffled, shuffled + 1, span.opened, span.closed, *dealing})
        earlier = rounds.of_shoe(record.opened.shoe, number - 1) if record.beacon_signature else ()
        signed = {each.opened.position: each.beacon_signature for each in earlier if each.beacon_signature}
        beacons = [(position, randomness_of(signature)) for position, signature in signed.items()]
        self._tree, self.size, note = signed_tree(service, caller, rounds.stream.name)
        self.lines = {seq: proven_line(self._tree, seq, self.size) for seq in seqs}
        self.proof = ProofFile(
            note, FORMAT, [*self.lines.values()], rounds.seed_hashes(record.opened), beacons
        )
        self.public_proof, self.public_lines = self.proof, self.lines
        records = (decode_line(each.line.encode()) for each in self.lines.values())
        if redacted := {each.seq: line for each in records if (line := public_line(each)) != each.line}:
            self.public_lines = {seq: line for seq, line in self.lines.items() if seq not in redacted}
            signed_lines = service.signer.sign(redacted_text(note.partition("\n")[0], redacted.values()))
            self.public_proof = replace(
                self.proof, events=[*self.public_lines.values()], redacted=signed_lines
            )

    def prove(self, record: Record) -> ProvenLine:
        return ProvenLine(
            record.line.decode(), prove_inclusion(self._tree.subtree, record.seq - 1, self.size)
        )


@lru_cache(maxsize=64)
def _shared_prover(service: Service, caller: Caller, table_id: str, number: int, _: object) -> CoupProver:
    return CoupProver(service, caller, table_id, number)


def coup(
    service: Service, caller: Caller, table_id: str, number: int, bet_id: str | None, for_player: bool = False
) -> ProofFile:
    anyone, records = Caller(caller.operator, caller.standing, ""), list[Record]()
    bet = read_bet(service, caller, bet_id) if bet_id else None
    # The version is read after the bet, so its checkpoint covers the bet's payout.
    version = read_version(service.store, caller.operator, table_id)
    prover = _shared_prover(service, anyone, table_id, number, version)
    proof, lines = (
        (prover.public_proof, prover.public_lines)
        if for_player or caller.session
        else (prover.proof, prover.lines)
    )
    if bet is None:
        return proof
    if (bet.table_id, bet.placed.round) != (table_id, number):
        raise invalid("bet", "was placed on another round")
    records += filter(None, (bet.record, bet.ended))
    # A payout that follows its round's settlement is late, and a verifier must see both to accept it.
    if getattr(records[-1].event, "late", False):
        records += filter(None, [Rounds(service.store, caller.operator, table_id).settlement(number)])
    lines = lines | {each.seq: prover.prove(each) for each in records}
    return replace(proof, events=[lines[seq] for seq in sorted(lines)])
