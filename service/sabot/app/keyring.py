"""The deployment's secrets, which live in a file and never in Redis."""

import secrets
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from sabot.errors import Unusable
from sabot.event import Value
from sabot.files import read_json
from sabot.ids import DEPLOYMENT, Hash
from sabot.log.notes import Signer


class Keyring(Value, frozen=True):
    """In each list, the last entry is the one in use."""

    format: Literal["sabot-secrets/1"]
    name: Annotated[str, Meta(pattern=rf"\A{DEPLOYMENT}\Z")]
    signing_keys: Annotated[list[Hash], Meta(min_length=1)]
    master_secrets: Annotated[list[Hash], Meta(min_length=1)]
    lost_secret_ids: list[str]

    def __repr__(self) -> str:
        return f"<the secrets of {self.name}>"

    def signer(self) -> Signer:
        return Signer(self.name, bytes.fromhex(self.signing_keys[-1]))

    def master_secrets_by_id(self) -> dict[str, bytes]:
        raw = map(bytes.fromhex, self.master_secrets)
        return {sha256(b"sabot/secret-id/v1" + secret).hexdigest()[:16]: secret for secret in raw}


def new_keyring(name: str | None, lost_secret_ids: list[str]) -> Keyring:
    name = name or f"sabot-{secrets.token_hex(4)}"
    return Keyring("sabot-secrets/1", name, [secrets.token_hex(32)], [secrets.token_hex(32)], lost_secret_ids)


def read_keyring(path: Path) -> Keyring:
    if not path.exists():
        raise Unusable(f"there is no secrets file at {path}: set SABOT_SECRETS_FILE, or run `sabot init`")
    if path.stat().st_mode & 0o007:
        raise Unusable(f"{path} is open to every user of this machine: run `chmod 600` on it")
    return read_json(path, Keyring)
