"""C2SP signed notes with Ed25519 keys."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

MAX_SIGNATURES = 100

_ED25519 = b"\x01"
_KEY = re.compile(r"([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})")
_SIGNATURE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/]{7,}={0,2})")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")


class BadKey(ValueError):
    pass


class BadNote(ValueError):
    pass


class VerifierKey(NamedTuple):
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        match = _KEY.fullmatch(text)
        if not match:
            raise BadKey("a verifier key has the form name+id+base64")
        material = b64decode(match[3])
        key = cls(match[1], material[1:])
        if material[:1] != _ED25519:
            raise BadKey("it is not an Ed25519 key")
        if key.id.hex() != match[2]:
            raise BadKey("its id does not match its name and key, so a character has changed")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    @property
    def label(self) -> str:
        return f"{self.name}+{self.id.hex()}"

    def __str__(self) -> str:
        return f"{self.label}+{b64encode(_ED25519 + self.public).decode()}"


class Signer:
    def __init__(self, name: str, private: bytes) -> None:
        # libsodium signs in 60% of OpenSSL's time. It is imported here so that verifying does not load it.
        from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

        public, secret = crypto_sign_seed_keypair(private)
        self._seal = partial(crypto_sign, sk=secret)
        self.verifier_key = VerifierKey(name, public)
        self._id = self.verifier_key.id

    def sign(self, text: str) -> str:
        """`text` ends in a newline. The same text always gives the same note."""
        signature = b64encode(self._id + self._seal(text.encode())[:64]).decode()
        return f"{text}\n— {self.verifier_key.name} {signature}\n"


class Signature(NamedTuple):
    name: str
    key_id: bytes
    signature: bytes

    def __str__(self) -> str:
        return f"{self.name}+{self.key_id.hex()}"

    @property
    def line(self) -> str:
        return f"— {self.name} {b64encode(self.key_id + self.signature).decode()}\n"


class Note(NamedTuple):
    """A parsed note. Do not trust its text until `signer` has returned a key."""

    text: str
    signatures: tuple[Signature, ...]

    @classmethod
    def parse(cls, note: str) -> "Note":
        text, blank, block = note.rpartition("\n\n")
        if not blank or not block.endswith("\n"):
            raise BadNote("a signed note is text, a blank line, and signature lines")
        if _CONTROL.search(note):
            raise BadNote("the note holds a control character")
        lines = block[:-1].split("\n")
        if len(lines) > MAX_SIGNATURES:
            raise BadNote(f"the note has more than {MAX_SIGNATURES} signatures")
        return cls(text + "\n", tuple(map(_parse_signature, lines)))

    def __str__(self) -> str:
        return f"{self.text}\n{''.join(each.line for each in self.signatures)}"

    def signer(self, keys: Iterable[VerifierKey]) -> VerifierKey | None:
        """Return the key among `keys` that signed this note, if any.

        Raises `BadNote` if a signature names one of the keys but does not match the text.
        """
        found = None
        for key in keys:
            for name, key_id, signature in self.signatures:
                if (name, key_id) != (key.name, key.id):
                    continue
                try:
                    Ed25519PublicKey.from_public_bytes(key.public).verify(signature, self.text.encode())
                except InvalidSignature:
                    raise BadNote(f"the signature of {name}+{key_id.hex()} does not match the text") from None
                found = key
        return found


def _parse_signature(line: str) -> Signature:
    match = _SIGNATURE.fullmatch(line)
    if not match or len(match[2]) % 4:
        raise BadNote("a signature line has the form `— name base64`")
    raw = b64decode(match[2])
    return Signature(match[1], raw[:4], raw[4:])
