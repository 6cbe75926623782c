"""Who is calling, and whether they may: API keys, player sessions, and the rate of each."""

import hmac
import math
import threading
import time
from collections.abc import Callable

from sabot.app.service import Caller
from sabot.errors import Code, Refusal
from sabot.house import keys
from sabot.house.events import WalletConfigured
from sabot.house.keys import Role
from sabot.remote.wallet import is_signed, load_public_key
from sabot.store.connection import Store
from sabot.store.house import find_key, read_setting
from sabot.store.sessions import find_session

KEY_RATE = 5000
SESSION_RATE = 20
BURST_SECONDS = 5

_MAX_BUCKETS = 100_000


class RateLimited(Refusal):
    def __init__(self, rate: int, seconds: float) -> None:
        super().__init__(Code.RATE_LIMITED, f"more than {rate} requests a second", "Authorization")
        self.retry_after = math.ceil(seconds)


class _Rates:
    """In this process only: counting in Redis would cost every request a write to disk."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # When each caller's allowance will be whole again.
        self._whole_at: dict[str, float] = {}

    def take(self, caller: str, rate: int) -> None:
        now = time.monotonic()
        with self._lock:
            whole_at = max(self._whole_at.get(caller, now), now) + 1 / rate
            if whole_at > now + BURST_SECONDS:
                raise RateLimited(rate, whole_at - now - BURST_SECONDS)
            if len(self._whole_at) >= _MAX_BUCKETS:
                self._whole_at = {name: at for name, at in self._whole_at.items() if at > now}
            self._whole_at[caller] = whole_at


_rates = _Rates()


def _unauthorized() -> Refusal:
    return Refusal(
        Code.UNAUTHORIZED,
        "send a valid API key or session token as `Authorization: Bearer …`",
        "Authorization",
    )


def authenticate(store: Store, credential: str, needed: Role, players_too: bool = False) -> Caller:
    operator, digest = keys.operator_of(credential), keys.hash_key(credential)
    if operator is None:
        raise _unauthorized()
    session = find_session(store, operator, digest) if keys.is_session(credential) else None
    key, expires_at, standing = find_key(store, operator, session.key_id if session else keys.key_id(digest))
    is_current = key is not None and (expires_at is None or time.time() * 1000 < expires_at)
    if session and (is_current or not session.key_id):
        _rates.take(f"{operator} {session.player_id}", SESSION_RATE)
        if not players_too or (session.read_only and needed != "auditor"):
            raise Refusal(Code.FORBIDDEN, "a player's session may not do this", "Authorization")
        return Caller(operator, standing, session.key_id, session)
    if not (key and is_current and hmac.compare_digest(key.key_hash, digest)):
        raise _unauthorized()
    _rates.take(digest, key.rate or KEY_RATE)
    if not keys.may_act_as(key.role, needed):
        raise Refusal(Code.FORBIDDEN, f"this needs an {needed} key, not an {key.role} key", "Authorization")
    return Caller(operator, standing, key.key_id)


def authenticate_signed(
    store: Store, operator: str, body: bytes, header: Callable[[str], str | None]
) -> Caller:
    """A call of the wallet protocol, signed with the operator's RSA key."""
    wallet = read_setting(store, operator, "wallet", WalletConfigured)
    if not (
        wallet
        and wallet.operator_key
        and is_signed(
            load_public_key(wallet.operator_key.encode()), body, header(wallet.signature_header) or ""
        )
    ):
        raise Refusal(Code.UNAUTHORIZED, "the body is not signed with that operator's operator_key")
    _rates.take(operator, KEY_RATE)
    return Caller(operator, find_key(store, operator, "")[2], "")
