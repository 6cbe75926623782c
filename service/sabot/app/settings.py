"""Every setting is a `SABOT_*` environment variable, read here."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TypeVar

from sabot.app.service_links import is_service_link
from sabot.errors import Unusable
from sabot.log.cosignatures import MAX_WITNESSES, Witness, WitnessKey
from sabot.log.notes import BadKey
from sabot.store.backends.login import Login

T = TypeVar("T")

# Each variable is named after a field of `Settings`. These are the exceptions, which single commands read.
_READ_ELSEWHERE = (
    "SABOT_HOST",
    "SABOT_PORT",
    "SABOT_API_KEY",
    "SABOT_WALLET_TOKEN",
    "SABOT_REDIS_SERVER",
    "SABOT_COMMAND",
    "SABOT_BACKUP_ACCESS_KEY",
    "SABOT_BACKUP_SECRET_KEY",
    "SABOT_BACKUP_SESSION_TOKEN",
    "SABOT_BACKUP_ROLE_URL",
    "SABOT_BACKUP_REGION",
)
_BUCKET = r"https?://[^/\s@?#]+/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[\w./-]*)?"
_PORT = r"([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"
_PROXY = rf"(?a)http://([\w.~%!$&'()*+,;=:-]{{1,512}}@)?([\w.-]{{1,253}}|\[[0-9a-fA-F:]{{2,39}}\]):{_PORT}/?"
_WITNESS_URL = (
    rf"(?a)https?://([\w.-]{{1,253}}|\[[0-9a-fA-F:]{{2,39}}\])(:{_PORT})?(/[\w.~%!$&'()*+;=:@/-]{{0,1000}})?"
)
_PRIMARY_NAME = r"rediss?://([^\s/]*@)?[\w.-]{1,253}([/?]\S*)?"
_LOG_LEVELS = ("info", "warning", "error")


@dataclass(frozen=True)
class Settings:
    # The URLs may hold a password.
    redis_url: str = field(repr=False)
    queue_url: str = field(repr=False)
    secrets_file: Path
    accept_unsafe_store: bool = False
    vouch_for_fsync: bool = False
    sentinels: str = field(default="", repr=False)
    bet_key_seconds: int = 86_400
    allowed_origins: tuple[str, ...] = ()
    allowed_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    # From one address in a minute. 0 is no limit.
    failed_sign_ins: int = 300
    outbound_proxy: str | None = field(default=None, repr=False)
    public_url: str | None = None
    # How many replicas a write waits for. None means 1 on a Cluster or with sentinels, and 0 otherwise.
    replicas: int | None = None
    archive: str | None = None
    archive_access_key: str = field(default="", repr=False)
    archive_secret_key: str = field(default="", repr=False)
    archive_session_token: str = field(default="", repr=False)
    archive_role_url: str = ""
    archive_region: str = ""
    # The least time between two writes of an operator's external checkpoints. See `checkpoint_pause_seconds`.
    archive_checkpoint_seconds: int | None = None
    archive_events: int = 8192
    beacon_relays: tuple[str, ...] = field(default=(), repr=False)
    # By the label of each witness's key.
    witnesses: Mapping[str, Witness] = field(default_factory=dict, repr=False, hash=False)
    free_play_calls: int = 60_000
    log_level: str = "warning"
    metrics_token: str | None = field(default=None, repr=False)
    program_digest: str | None = None

    @property
    def has_bucket(self) -> bool:
        return "://" in (self.archive or "")

    @property
    def archive_login(self) -> Login:
        keys = (self.archive_access_key, self.archive_secret_key, self.archive_session_token)
        return Login(*keys, self.archive_role_url, self.archive_region)

    @property
    def checkpoint_pause_seconds(self) -> int:
        """A bucket may keep, and charge for, every version of a file. A folder keeps only the last."""
        return self.archive_checkpoint_seconds or (30 if self.has_bucket else 1)

    @classmethod
    def from_environment(cls, **overrides: str) -> "Settings":
        given = _Variables({name: value for name, value in os.environ.items() if value} | overrides)
        given.refuse_unknown(
            [*_READ_ELSEWHERE, *(f"SABOT_{name.upper()}" for name in cls.__dataclass_fields__)]
        )
        if not given.get("SABOT_REDIS_URL", "").strip():
            raise Unusable("set SABOT_REDIS_URL, such as redis://127.0.0.1:6379/0, or use `sabot up`")
        login = given.login("ARCHIVE", is_needed=bool(re.fullmatch(_BUCKET, given.get("SABOT_ARCHIVE", ""))))
        settings = cls(
            redis_url=given["SABOT_REDIS_URL"],
            queue_url=given.get("SABOT_QUEUE_URL", given["SABOT_REDIS_URL"]),
            secrets_file=Path(given.get("SABOT_SECRETS_FILE", "sabot-secrets.json")),
            accept_unsafe_store=given.flag("SABOT_ACCEPT_UNSAFE_STORE"),
            vouch_for_fsync=given.flag("SABOT_VOUCH_FOR_FSYNC"),
            sentinels=given.text(
                "SABOT_SENTINELS",
                r"\s*(rediss?://\S+(\s+|$)){1,16}",
                "up to 16 URLs such as redis://sentinel.example:26379, with spaces between",
            )
            or "",
            bet_key_seconds=given.number("SABOT_BET_KEY_SECONDS", 1, 366 * 86_400) or cls.bet_key_seconds,
            allowed_origins=given.listed(
                "SABOT_ALLOWED_ORIGINS", _origin, "origins such as https://casino.example"
            ),
            allowed_networks=given.listed(
                "SABOT_ALLOWED_NETWORKS", ip_network, "networks such as 10.0.0.0/8"
            ),
            trusted_proxies=given.listed(
                "SABOT_TRUSTED_PROXIES", ip_network, "addresses or networks such as 10.0.0.0/8"
            ),
            failed_sign_ins=cls.failed_sign_ins
            if (it := given.number("SABOT_FAILED_SIGN_INS", 0, 10**6)) is None
            else it,
            outbound_proxy=given.text(
                "SABOT_OUTBOUND_PROXY", _PROXY, "an address such as http://proxy.example:3128"
            ),
            public_url=given.text(
                "SABOT_PUBLIC_URL", r"https?://[^\s?#]+", "an address such as https://baccarat.example"
            ),
            replicas=given.number("SABOT_REPLICAS", 0, 9),
            archive=given.text(
                "SABOT_ARCHIVE",
                rf"{_BUCKET}|(?!.*://).+",
                "a folder, or a bucket such as https://s3.example/bucket/prefix",
            ),
            archive_access_key=login.access_key,
            archive_secret_key=login.secret_key,
            archive_session_token=login.session_token,
            archive_role_url=login.role_url,
            archive_region=login.region,
            archive_checkpoint_seconds=given.number("SABOT_ARCHIVE_CHECKPOINT_SECONDS", 1, 60),
            archive_events=given.number("SABOT_ARCHIVE_EVENTS", 256, 65_536) or cls.archive_events,
            beacon_relays=given.listed(
                "SABOT_BEACON_RELAYS", _relay, "addresses such as https://relay.example/HASH"
            ),
            witnesses=_witnesses(given.get("SABOT_WITNESSES", "")),
            free_play_calls=cls.free_play_calls
            if (it := given.number("SABOT_FREE_PLAY_CALLS", 0, 10**7)) is None
            else it,
            log_level=(
                given.text("SABOT_LOG_LEVEL", f"(?i){'|'.join(_LOG_LEVELS)}", "info, warning or error")
                or cls.log_level
            ).lower(),
            metrics_token=given.text("SABOT_METRICS_TOKEN", r"[!-~]{16,256}", "16 to 256 visible characters"),
            program_digest=given.text(
                "SABOT_PROGRAM_DIGEST",
                "[0-9a-f]{64}",
                "the 64 lower-case hex digits that `sabot digest` prints",
            ),
        )
        if settings.sentinels and not re.fullmatch(_PRIMARY_NAME, settings.redis_url):
            raise Unusable(
                "with SABOT_SENTINELS, SABOT_REDIS_URL has the primary's name as its host, and no port,"
                " such as redis://mymaster/0"
            )
        if settings.archive_events.bit_count() != 1:
            raise Unusable("SABOT_ARCHIVE_EVENTS must be a power of two")
        if len(settings.beacon_relays) > 16:
            raise Unusable("SABOT_BEACON_RELAYS lists more than 16")
        if len(settings.trusted_proxies) > 256:
            raise Unusable("SABOT_TRUSTED_PROXIES lists more than 256")
        return settings


def backup_login(url: str) -> Login:
    """A bucket of backups has credentials of its own, so that those of the archive need not reach it."""
    if not re.fullmatch(_BUCKET, url):
        raise Unusable(
            "a backup's address must be a folder, or a bucket such as https://s3.example/bucket/prefix"
        )
    return _Variables({name: value for name, value in os.environ.items() if value}).login(
        "BACKUP", is_needed=True
    )


class _Variables(dict[str, str]):
    """Parses environment variables. An error never quotes a value, because the value may be a secret."""

    def refuse_unknown(self, known: list[str]) -> None:
        for name in sorted(self):
            if name.startswith("SABOT_") and name not in known and not is_service_link(name, self[name]):
                (nearest,) = get_close_matches(name, known, n=1, cutoff=0)
                raise Unusable(
                    f"{name} is not a setting; the nearest is {nearest}. docs/running.md lists all"
                )

    def text(self, name: str, pattern: str, what: str) -> str | None:
        if name in self and not re.fullmatch(pattern, self[name]):
            raise Unusable(f"{name} must be {what}")
        return self.get(name)

    def flag(self, name: str) -> bool:
        return (self.text(name, "(?i)0|1|false|true|no|yes", "1 or 0") or "").lower() in ("1", "true", "yes")

    def number(self, name: str, least: int, most: int) -> int | None:
        what = f"a whole number from {least} to {most}"
        value = self.text(name, "[0-9]{1,19}", what)
        if value and not least <= int(value) <= most:
            raise Unusable(f"{name} must be {what}")
        return int(value) if value else None

    def login(self, of: str, is_needed: bool) -> Login:
        access, secret, token, role, region = (
            f"SABOT_{of}_{each}"
            for each in ("ACCESS_KEY", "SECRET_KEY", "SESSION_TOKEN", "ROLE_URL", "REGION")
        )
        if role in self and self.keys() & {access, secret, token}:
            raise Unusable(f"set either {role} or {access} and its secret, not both")
        if is_needed and role not in self and not (access in self and secret in self):
            raise Unusable(f"a bucket needs {access} and {secret}, or {role}")
        return Login(
            self.get(access, ""),
            self.get(secret, ""),
            self.text(token, r"[!-~]{1,16384}", "1 to 16384 visible characters") or "",
            self.text(role, r"https?://[^\s@?#]{1,1000}", "an address such as https://sts.example") or "",
            self.get(region, ""),
        )

    def listed(self, name: str, parse: Callable[[str], T], what: str) -> tuple[T, ...]:
        try:
            return tuple(map(parse, self.get(name, "").replace(",", " ").split()))
        except ValueError:
            raise Unusable(f"{name} must list {what}, with commas between") from None


def _origin(text: str) -> str:
    if not re.fullmatch(r"https?://[^/\s*]+/?", text):
        raise ValueError
    return text.rstrip("/").lower()


def _relay(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?#]+", text):
        raise ValueError
    return text.rstrip("/")


def _witnesses(text: str) -> dict[str, Witness]:
    # A key's name may hold a comma, so only a comma before a URL separates two witnesses.
    entries = re.split(r",[\s,]*(?=https?://)", text.strip(", \t\r\n")) if text.strip() else []
    if len(entries) > MAX_WITNESSES:
        raise Unusable(f"SABOT_WITNESSES lists more than {MAX_WITNESSES}")
    found: dict[str, Witness] = {}
    for number, words in enumerate(map(str.split, entries), 1):
        where = f"SABOT_WITNESSES, witness {number}"
        if len(words) != 2 or not re.fullmatch(_WITNESS_URL, words[0]):
            raise Unusable(
                f"{where}: give an address such as https://witness.example, a space and the witness's key,"
                " with commas between witnesses"
            )
        try:
            key = WitnessKey.parse(words[1])
        except BadKey as error:
            raise Unusable(f"{where}: the key cannot be used: {error}") from None
        if key.label in found or any(key.public == each.key.public for each in found.values()):
            raise Unusable(f"{where}: its key is listed twice")
        found[key.label] = Witness(words[0].rstrip("/"), key)
    return found
