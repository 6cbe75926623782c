"""The logs that a witness is told of, and their keys."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PublicKey

from sabot.log.cosignatures import ML_DSA_44, WitnessKey
from sabot.log.notes import BadKey, BadNote, Note, Signature, VerifierKey

# The most that an ML-DSA-44 cosignature can hold.
MAX_ORIGIN_BYTES = 255

# A log signs with Ed25519 (type 0x01), or in the format of an ML-DSA-44 cosignature (type 0x06).
LogKey = VerifierKey | WitnessKey


def parse_log_key(text: str) -> LogKey:
    # Base64 of the type's byte starts with B from 0x04 to 0x07.
    if not re.match(r"[^+]+\+[^+]+\+B", text):
        return VerifierKey.parse(text)
    if (key := WitnessKey.parse(text)).algorithm != ML_DSA_44:
        raise BadKey("it is a witness's key (type 0x04), and not a log's")
    return key


def checked_origin(origin: str) -> str:
    if not (origin.isprintable() and 0 < len(origin.encode()) <= MAX_ORIGIN_BYTES):
        raise BadKey(f"an origin is one line of 1 to {MAX_ORIGIN_BYTES} bytes")
    return origin


class Log(NamedTuple):
    origin: str
    key: LogKey

    @classmethod
    def parse(cls, text: str) -> "Log":
        # An origin may hold spaces, and a key may not.
        if len(parts := text.rsplit(maxsplit=1)) != 2:
            raise BadKey("a log is its origin, a space and its key")
        return cls(checked_origin(parts[0]), parse_log_key(parts[1]))


def verified(note: Note, keys: Sequence[LogKey]) -> Note:
    """The note with only the signatures of these keys. Raises `BadNote` if there is none, or one is false."""
    found: dict[LogKey, Signature] = {}
    for key in keys:
        label = (key.name, key.id)
        for line in dict.fromkeys(each for each in note.signatures if each[:2] == label):
            _verify(key, note.text, line)
            found[key] = line
    if not found:
        raise BadNote("no key that this witness trusts for the origin has signed the checkpoint")
    return Note(note.text, tuple(found.values()))


def _verify(key: LogKey, text: str, line: Signature) -> None:
    if isinstance(key, VerifierKey):
        Note(text, (line,)).signer([key])
        return
    # Unlike a witness, a log may leave its time at zero.
    message = key.message(text, int.from_bytes(line.signature[:8]))
    try:
        MLDSA44PublicKey.from_public_bytes(key.public).verify(line.signature[8:], message)
    except (InvalidSignature, ValueError):
        raise BadNote(f"the signature of {line} does not match the text") from None
