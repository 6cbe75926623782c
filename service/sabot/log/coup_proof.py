"""A small proof of one coup: the few lines that decide it, each with its path to a signed checkpoint."""

from typing import NamedTuple

from sabot.event import Value
from sabot.ids import Hash
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.export import ProvenLine, convert_header

FORMAT = "sabot-coup/1"


class ProofFile(Value, frozen=True):
    checkpoint: str
    format: str
    events: list[ProvenLine]
    # These need no proof of their own: no others give the logged salt.
    seed_hashes: list[Hash]


class CoupProof(NamedTuple):
    signed: SignedCheckpoint
    content: ProofFile


def parse(header: dict[str, object]) -> CoupProof:
    content = convert_header(header, ProofFile)
    return CoupProof(SignedCheckpoint.parse(content.checkpoint), content)
