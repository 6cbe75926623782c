"""A small proof of one coup: the few lines that decide it, each with its path to a signed checkpoint."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from sabot.event import Value
from sabot.ids import Hash, Ordinal
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.export import ProvenLine, convert_header

FORMAT = "sabot-coup/1"


class ProofFile(Value, frozen=True):
    checkpoint: str
    format: str
    events: list[ProvenLine]
    # The client seeds' hashes need no inclusion proof, because only the right ones give the logged salt.
    seed_hashes: list[Hash]
    # The shoe's earlier beacons need none either, because only the right ones give the round's `beacons_hash`.
    beacons: Annotated[list[tuple[Ordinal, Hash]], Meta(max_length=200)] = []
    # In a player's proof: a signed note in place of the lines that hold staff's data. See `redaction`.
    redacted: str | None = None


class CoupProof(NamedTuple):
    signed: SignedCheckpoint
    content: ProofFile


def parse(header: dict[str, object]) -> CoupProof:
    content = convert_header(header, ProofFile)
    return CoupProof(SignedCheckpoint.parse(content.checkpoint), content)
