"""Public randomness from a drand chain: which of its rounds decides a coup, and whether a signature is that round's."""

from functools import lru_cache
from hashlib import sha256
from typing import Annotated

from msgspec import Meta
from py_arkworks_bls12381 import GT, G1Point, G2Point

from sabot.errors import invalid
from sabot.event import Value

# The domain separation tag of drand's scheme bls-unchained-g1-rfc9380.
DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
MAX_PERIOD_SECONDS = 60
MAX_MARGIN_SECONDS = 60

Signature = Annotated[str, Meta(pattern=r"\A[0-9a-f]{96}\Z")]


class Chain(Value, frozen=True):
    public_key: str
    # In seconds since 1970: when its round 1 was due.
    genesis: int
    period_seconds: int
    # How long after a round's deadline its beacon is due at the earliest.
    margin_seconds: int

    @property
    def is_quicknet(self) -> bool:
        named = ("public_key", "genesis", "period_seconds")
        return all(getattr(self, name) == getattr(QUICKNET, name) for name in named)

    @property
    def name(self) -> str:
        return "drand quicknet" if self.is_quicknet else f"the chain with the key {self.public_key[:16]}…"

    def round_for(self, closes_at: int) -> int:
        """The first beacon round that is due at or after the deadline plus the margin."""
        since_genesis = max(closes_at + 1000 * (self.margin_seconds - self.genesis), 0)
        return -(-since_genesis // (1000 * self.period_seconds)) + 1

    def due_at(self, beacon_round: int) -> int:
        return 1000 * (self.genesis + (beacon_round - 1) * self.period_seconds)

    def has_signed(self, beacon_round: int, signature: str) -> bool:
        return _is_signed(self.public_key, beacon_round, signature)


QUICKNET = Chain(
    public_key="83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1f"
    "ec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    genesis=1_692_803_367,
    period_seconds=3,
    margin_seconds=3,
)


def randomness_of(signature: str) -> str:
    return sha256(bytes.fromhex(signature)).hexdigest()


def message_point(beacon_round: int) -> G1Point:
    return G1Point.hash_to_curve(sha256(beacon_round.to_bytes(8)).digest(), DOMAIN)


def _key_point(public_key: str) -> G2Point | None:
    try:
        point = G2Point.from_compressed_bytes(bytes.fromhex(public_key))
    except ValueError:
        return None
    return point if point != G2Point.identity() and point.to_compressed_bytes().hex() == public_key else None


@lru_cache(maxsize=4096)
def _is_signed(public_key: str, beacon_round: int, signature: str) -> bool:
    try:
        point = G1Point.from_compressed_bytes(bytes.fromhex(signature))
    except ValueError:
        return False
    # Accept only the canonical encoding. A second encoding would let the house choose between two random values.
    if point.to_compressed_bytes().hex() != signature or (key := _key_point(public_key)) is None:
        return False
    return GT.pairing_check([point, -message_point(beacon_round)], [G2Point(), key])


def check_chain(chain: Chain) -> None:
    if _key_point(chain.public_key) is None:
        raise invalid(
            "rules.beacon.public_key", "must be a BLS12-381 key in G2, as 192 lower-case hex digits"
        )
    if chain.public_key == QUICKNET.public_key and not chain.is_quicknet:
        # With a later genesis, a round's beacon would be public while betting is still open.
        raise invalid("rules.beacon", "has quicknet's key, but not its genesis and period")
    for name, least, most in (
        ("genesis", 0, 1 << 32),
        ("period_seconds", 1, MAX_PERIOD_SECONDS),
        ("margin_seconds", 1, MAX_MARGIN_SECONDS),
    ):
        if not least <= getattr(chain, name) <= most:
            raise invalid(f"rules.beacon.{name}", f"must be {least} to {most}")
