"""The client of a remote wallet, and the RSA signatures of its protocol."""

import re
import uuid
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from sabot import canonical
from sabot.remote.outbound import Networks, Unreachable, post

TIMEOUT_SECONDS = 3
DEFAULT_HEADER = "X-Auth-Signature"
OK = "RS_OK"
UNKNOWN = "RS_ERROR_UNKNOWN"


def new_private_key() -> bytes:
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def load_private_key(pem: bytes) -> rsa.RSAPrivateKey:
    try:
        key = serialization.load_pem_private_key(pem, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise ValueError("must be an RSA private key in PEM, without a password")
    return key


def load_public_key(pem: bytes) -> rsa.RSAPublicKey:
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, rsa.RSAPublicKey) or not 2048 <= key.key_size <= 8192:
        raise ValueError("must be an RSA public key of 2048 to 8192 bits in PEM")
    return key


def public_pem(key: rsa.RSAPrivateKey) -> str:
    return (
        key.public_key()
        .public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
        .decode()
    )


def sign(key: rsa.RSAPrivateKey, body: bytes) -> str:
    return b64encode(key.sign(body, padding.PKCS1v15(), hashes.SHA256())).decode()


def is_signed(key: rsa.RSAPublicKey, body: bytes, signature: str) -> bool:
    try:
        key.verify(b64decode(signature), body, padding.PKCS1v15(), hashes.SHA256())
    except (InvalidSignature, ValueError):
        return False
    return True


class Answer(NamedTuple):
    """A wallet's reply. A missing or invalid reply has the status `UNKNOWN`, and `detail` says why."""

    status: str
    detail: str
    balance: int | None = None
    currency: str | None = None


class _Reply(msgspec.Struct):
    status: str
    request_uuid: str
    currency: str | None = None
    balance: int | None = None


@dataclass(frozen=True)
class WalletClient:
    url: str
    key: rsa.RSAPrivateKey
    allowed: Networks
    header: str = DEFAULT_HEADER

    def call(self, name: str, **fields: object) -> Answer:
        request_uuid = str(uuid.uuid4())
        body = canonical.encode(fields | {"request_uuid": request_uuid})
        try:
            url = f"{self.url.rstrip('/')}/wallet/{name}"
            status, content = post(
                url, body, {self.header: sign(self.key, body)}, TIMEOUT_SECONDS, self.allowed
            )
            if status != 200:
                return Answer(UNKNOWN, f"HTTP {status}")
            reply = msgspec.convert(canonical.parse(content), _Reply)
        except Unreachable as error:
            return Answer(UNKNOWN, str(error))
        except (canonical.BadJson, msgspec.ValidationError):
            return Answer(UNKNOWN, "a reply that is not the protocol's JSON")
        if reply.request_uuid != request_uuid:
            return Answer(UNKNOWN, "a reply to another request_uuid")
        if reply.status == OK and "currency" in fields and reply.currency not in (None, fields["currency"]):
            return Answer(UNKNOWN, "a reply in another currency")
        if not re.fullmatch(r"RS_OK|RS_ERROR_[A-Z_]{1,40}", reply.status):
            return Answer(UNKNOWN, "a reply with an unknown status")
        return Answer(reply.status, reply.status, reply.balance, reply.currency)
