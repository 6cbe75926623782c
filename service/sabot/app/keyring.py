"""The deployment's secrets, which live in a file and never in Redis."""

import os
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

# A read-only mount is no excuse for an open file: it may show a file that every user of the host can read.
_MOUNT_ADVICE = (
    "it is on a read-only mount, so change it at the mount's source. On Kubernetes, give the Secret's volume"
    " `defaultMode: 0440` and the pod an `fsGroup`. Elsewhere, give the file mode 600 and Sabot's user as its owner"
)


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
        advice = _MOUNT_ADVICE if _is_on_read_only_mount(path) else "run `chmod 600` on it"
        raise Unusable(f"{path} is open to every user of this machine: {advice}")
    try:
        return read_json(path, Keyring)
    except PermissionError:
        advice = (
            _MOUNT_ADVICE if _is_on_read_only_mount(path) else "run Sabot as the file's owner, or `chown` it"
        )
        raise Unusable(f"user {os.geteuid()} may not read {path}: {advice}") from None


def require_replaceable(path: Path) -> None:
    if _is_on_read_only_mount(path if path.exists() else path.parent):
        raise Unusable(
            f"{path} is on a read-only mount. Run this with SABOT_SECRETS_FILE in a folder that can be written,"
            " and then put that file in the mount's source, such as the Kubernetes Secret"
        )


def _is_on_read_only_mount(path: Path) -> bool:
    return path.exists() and bool(os.statvfs(path).f_flag & os.ST_RDONLY)
