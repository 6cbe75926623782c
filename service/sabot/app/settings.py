"""Every setting is a `SABOT_*` environment variable, read here."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TypeVar

from sabot.errors import Unusable

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    # The URLs may hold a password.
    redis_url: str = field(repr=False)
    queue_url: str = field(repr=False)
    secrets_file: Path
    accept_unsafe_store: bool = False
    bet_key_seconds: int = 86_400
    allowed_origins: tuple[str, ...] = ()
    allowed_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    public_url: str | None = None

    @classmethod
    def from_environment(cls, **overrides: str) -> "Settings":
        variables = {name: value for name, value in os.environ.items() if value} | overrides
        if "SABOT_REDIS_URL" not in variables:
            raise Unusable("set SABOT_REDIS_URL, such as redis://127.0.0.1:6379/0, or use `sabot up`")
        return cls(
            redis_url=variables["SABOT_REDIS_URL"],
            queue_url=variables.get("SABOT_QUEUE_URL", variables["SABOT_REDIS_URL"]),
            secrets_file=Path(variables.get("SABOT_SECRETS_FILE", "sabot-secrets.json")),
            accept_unsafe_store=_flag(variables, "SABOT_ACCEPT_UNSAFE_STORE"),
            bet_key_seconds=_number(variables, "SABOT_BET_KEY_SECONDS", cls.bet_key_seconds, 366 * 86_400),
            allowed_origins=_listed(
                variables, "SABOT_ALLOWED_ORIGINS", _origin, "origins such as https://casino.example"
            ),
            allowed_networks=_listed(
                variables, "SABOT_ALLOWED_NETWORKS", ip_network, "networks such as 10.0.0.0/8"
            ),
            public_url=variables.get("SABOT_PUBLIC_URL"),
        )


def _flag(variables: dict[str, str], name: str) -> bool:
    value = variables.get(name, "0").lower()
    if value not in ("0", "1", "false", "true", "no", "yes"):
        raise Unusable(f"{name} must be 1 or 0")
    return value in ("1", "true", "yes")


def _number(variables: dict[str, str], name: str, default: int, most: int) -> int:
    value = variables.get(name, str(default))
    if not (value.isascii() and value.isdigit() and len(value) < 20 and 1 <= int(value) <= most):
        raise Unusable(f"{name} must be a whole number from 1 to {most}")
    return int(value)


def _origin(text: str) -> str:
    if not re.fullmatch(r"https?://[^/\s*]+/?", text):
        raise ValueError
    return text.rstrip("/").lower()


def _listed(variables: dict[str, str], name: str, parse: Callable[[str], T], what: str) -> tuple[T, ...]:
    try:
        return tuple(map(parse, variables.get(name, "").replace(",", " ").split()))
    except ValueError:
        raise Unusable(f"{name} must list {what}, with commas between") from None
