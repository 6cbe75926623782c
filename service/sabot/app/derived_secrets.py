"""Derives secrets from the master secret, and encrypts with them, so that Redis holds no secret in plain text.

Shoe seeds also come from the master secret, but the dealer derives those.
"""

import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sabot import canonical
from sabot.errors import Code, Refusal


class DerivedSecrets:
    def __init__(self, master_secrets: Mapping[str, bytes]) -> None:
        self._masters = master_secrets
        self.secret_ids = list(master_secrets)
        self.secret_id = self.secret_ids[-1]

    def derive(self, *purpose: object, secret_id: str | None = None) -> bytes:
        master = self._masters.get(secret_id or self.secret_id)
        if master is None:
            raise Refusal(Code.SECRET_UNAVAILABLE, f"this process lacks master secret {secret_id}")
        return hmac.digest(master, b"sabot/derive/v1\n" + canonical.encode(purpose), "sha256")

    def seal(self, operator: str, text: str) -> str:
        # Use a new key for each message. With one key, random nonces could collide over years of bets.
        salt = secrets.token_hex(16)
        sealed = AESGCM(self.derive("seal", operator, salt)).encrypt(bytes(12), text.encode(), None)
        return f"{self.secret_id}.{salt}.{b64encode(sealed).decode()}"

    def unseal(self, operator: str, sealed: str) -> str:
        secret_id, salt, content = sealed.split(".")
        key = self.derive("seal", operator, salt, secret_id=secret_id)
        return AESGCM(key).decrypt(bytes(12), b64decode(content), None).decode()
