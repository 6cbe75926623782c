"""C2SP tlog-cosignature: a witness's signature on a checkpoint, with the witness's own time."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PrivateKey, MLDSA44PublicKey

from sabot.log.checkpoints import Checkpoint
from sabot.log.notes import BadKey, BadNote, Note, Signature

ED25519, ML_DSA_44 = 0x04, 0x06
MAX_WITNESSES = 16
# A cosignature's time is in whole seconds, so it was made less than a second later than it says.
ROUNDING_MS = 1000
# How far a witness's clock is trusted to be from true time.
SKEW_MS = 500
# Play that waits longer than this for a quorum could have been backdated, and is not routine.
MAX_UNWITNESSED_MS = 60_000

_PUBLIC_BYTES = {ED25519: 32, ML_DSA_44: 1312}
_KEY = re.compile(r"([^\s+]+)\+([0-9a-f]{8})\+((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/][A-Za-z0-9+/=]{2}=)?)")
# The year 9999. A later time cannot be shown, and in milliseconds may not fit JSON's integers.
_LATEST_SECONDS = 253_402_300_799


class WitnessKey(NamedTuple):
    name: str
    algorithm: int
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "WitnessKey":
        match = _KEY.fullmatch(text)
        if not match or not re.fullmatch("[^=]*={0,2}", match[3]) or len(match[1].encode()) > 255:
            raise BadKey("a witness's key has the form name+id+base64")
        material = b64decode(match[3])
        key = cls(match[1], material[0], material[1:])
        if _PUBLIC_BYTES.get(key.algorithm) != len(key.public):
            raise BadKey(
                f"it is of type 0x{key.algorithm:02x} with {len(key.public)} bytes, and a witness's key is "
                "Ed25519 for cosignatures (type 0x04) or ML-DSA-44 (type 0x06)"
            )
        if key.id.hex() != match[2]:
            raise BadKey("its id does not match its name and key, so a character has changed")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + bytes([self.algorithm]) + self.public).digest()[:4]

    @property
    def label(self) -> str:
        return f"{self.name}+{self.id.hex()}"

    def __str__(self) -> str:
        return f"{self.label}+{b64encode(bytes([self.algorithm]) + self.public).decode()}"

    def message(self, text: str, seconds: int) -> bytes:
        """What this witness signs for the checkpoint with this text."""
        if self.algorithm == ED25519:
            return f"cosignature/v1\ntime {seconds}\n{text}".encode()
        origin, size, root = Checkpoint.parse(text)
        subtree = bytes(8) + size.to_bytes(8) + root
        return b"subtree/v1\n\0" + _counted(self.name) + seconds.to_bytes(8) + _counted(origin) + subtree

    def cosignature(self, note: Note) -> "Cosignature | None":
        """This witness's cosignature on a checkpoint. Raises `BadNote` if a line names the key but is false."""
        found = [
            self._checked(note.text, each) for each in note.signatures if each[:2] == (self.name, self.id)
        ]
        return min(found, default=None)

    def _checked(self, text: str, line: Signature) -> "Cosignature":
        seconds = int.from_bytes(line.signature[:8])
        kind = Ed25519PublicKey if self.algorithm == ED25519 else MLDSA44PublicKey
        try:
            kind.from_public_bytes(self.public).verify(line.signature[8:], self.message(text, seconds))
        except (InvalidSignature, ValueError):
            raise BadNote(f"the cosignature of {self.label} does not match the checkpoint") from None
        if not 0 < seconds <= _LATEST_SECONDS:
            raise BadNote(f"the cosignature of {self.label} has no usable time")
        return Cosignature(1000 * seconds, line)


def _counted(text: str) -> bytes:
    if len(raw := text.encode()) > 255:
        raise BadNote("an ML-DSA-44 cosignature takes a name and an origin of at most 255 bytes")
    return bytes([len(raw)]) + raw


class Cosignature(NamedTuple):
    # The witness's time, in milliseconds.
    at: int
    line: Signature


class Cosigner:
    def __init__(self, name: str, seed: bytes, algorithm: int = ED25519) -> None:
        self._private = (
            Ed25519PrivateKey.from_private_bytes(seed)
            if algorithm == ED25519
            else MLDSA44PrivateKey.from_seed_bytes(seed)
        )
        self.key = WitnessKey(name, algorithm, self._private.public_key().public_bytes_raw())

    def cosign(self, text: str, seconds: int) -> Signature:
        signed = self._private.sign(self.key.message(text, seconds))
        return Signature(self.key.name, self.key.id, seconds.to_bytes(8) + signed)


class Witness(NamedTuple):
    # The submission prefix, without a final slash.
    url: str
    key: WitnessKey


class Witnesses(NamedTuple):
    """The witnesses that an auditor trusts, and how many of them must cosign."""

    keys: tuple[WitnessKey, ...] = ()
    quorum: int = 0

    @classmethod
    def of(cls, keys: Iterable[WitnessKey], quorum: int | None = None) -> "Witnesses":
        # An Ed25519 cosignature does not cover its name, so one key under two names is one witness.
        distinct = tuple({key.public: key for key in keys}.values())
        if quorum is not None and not 1 <= quorum <= len(distinct):
            raise BadKey(f"a quorum of {quorum} cannot be met by {len(distinct)} different witness(es)")
        return cls(distinct, quorum or len(distinct))

    @property
    def can_split(self) -> bool:
        """Whether two quorums with no witness in common could cosign two histories."""
        return 0 < 2 * self.quorum <= len(self.keys)


NO_WITNESSES = Witnesses()
