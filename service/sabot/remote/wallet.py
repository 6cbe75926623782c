"""The client of a remote wallet, and the RSA signatures of its protocol."""

import json
import re
import uuid
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from sabot import canonical
from sabot.remote.dialects import BLEND, Dialect
from sabot.remote.outbound import Networks, Unreachable, post

TIMEOUT_SECONDS = 3
DEFAULT_HEADER = BLEND.header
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
    user: str | None = None
    was_resent: bool = False

    @property
    def is_unknown(self) -> bool:
        """Whether the wallet may have applied the call, or may still apply it.

        A refusal of a second copy says nothing about the first.
        """
        return self.status in (UNKNOWN, "RS_ERROR_TIMEOUT") or (self.was_resent and self.status != OK)


@dataclass(frozen=True)
class WalletClient:
    url: str
    key: rsa.RSAPrivateKey
    allowed: Networks
    header: str = DEFAULT_HEADER
    dialect: Dialect = BLEND
    proxy: str | None = field(default=None, repr=False)

    def call(self, name: str, player: str, **fields: object) -> Answer:
        fields |= dict.fromkeys(self.dialect.user_fields(name), player)
        fields["request_uuid"] = str(uuid.uuid4())
        url, body = self.url.rstrip("/") + self.dialect.paths[name], canonical.encode(fields)
        headers = {self.header: sign(self.key, body)}
        try:
            reply = post(url, body, headers, TIMEOUT_SECONDS, self.allowed, self.proxy)
        except Unreachable as error:
            return Answer(UNKNOWN, str(error))
        if reply.status != 200:
            return Answer(UNKNOWN, f"HTTP {reply.status}")
        return _read_answer(reply.content, fields)._replace(was_resent=reply.was_resent)


def _read_answer(content: bytes, sent: dict[str, object]) -> Answer:
    try:
        # Keep numbers as text, so that no spelling of a balance can spoil the rest of the reply.
        reply = json.loads(content, parse_int=str, parse_float=str, parse_constant=str)
        status, request_uuid, currency = reply["status"], reply["request_uuid"], reply.get("currency") or None
    except (ValueError, RecursionError, KeyError, TypeError):
        return Answer(UNKNOWN, "a reply that is not the protocol's JSON")
    if request_uuid != sent["request_uuid"]:
        return Answer(UNKNOWN, "a reply to another request_uuid")
    if status == OK and "currency" in sent and currency not in (None, sent["currency"]):
        return Answer(UNKNOWN, "a reply in another currency")
    if not re.fullmatch(r"RS_OK|RS_ERROR_[A-Z_]{1,40}", str(status)):
        return Answer(UNKNOWN, "a reply with an unknown status")
    is_code = isinstance(currency, str) and currency.isascii()
    balance, user = _read_balance(reply.get("balance")), reply.get("user")
    return Answer(status, status, balance, currency if is_code else None, str(user) if user else None)


def _read_balance(written: object) -> int | None:
    """Read a number, or a number in quotes, to the nearest wallet unit. Anything else is no balance."""
    text = str(written).strip()
    is_number = re.fullmatch(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30})?([eE][-+]?[0-9]{1,2})?", text)
    return round(Decimal(text)) if is_number else None
