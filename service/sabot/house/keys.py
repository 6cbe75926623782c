"""API keys and their roles. Only a key's hash is ever stored."""

import re
from hashlib import sha256
from typing import Literal

from sabot.ids import HASH, ID

Role = Literal["auditor", "integrator", "admin"]
ROLES: tuple[Role, ...] = ("admin", "integrator", "auditor")

_KEY = re.compile(rf"sabot(?:-session)?\.({ID})\.{HASH}")


def may_act_as(held: Role, needed: Role) -> bool:
    return needed == "auditor" or held in ("admin", needed)


def make_key(operator: str, entropy: bytes) -> str:
    """The key names its operator, so that it is found among that operator's data."""
    return f"sabot.{operator}.{entropy.hex()}"


def make_session_token(operator: str, entropy: bytes) -> str:
    return f"sabot-session.{operator}.{entropy.hex()}"


def is_session(credential: str) -> bool:
    return credential.startswith("sabot-session.")


def operator_of(key: str) -> str | None:
    match = _KEY.fullmatch(key)
    return match[1] if match else None


def hash_key(key: str) -> str:
    # A key holds 256 random bits, so a slow password hash would add nothing.
    return sha256(key.encode()).hexdigest()


def key_id(key_hash: str) -> str:
    """The name under which the log records what a key did."""
    return key_hash[:16]
