"""Authenticates API keys and player sessions, checks their roles, and limits their request rates."""

import hmac
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sabot.app.operators.scopes import out_of_scope
from sabot.app.operators.sign_ins import note_failure, note_use
from sabot.app.service import Caller
from sabot.errors import Code, Refusal
from sabot.house import keys
from sabot.house.events import KeyIssued, WalletConfigured
from sabot.house.keys import Role
from sabot.remote.wallet import is_signed, load_public_key
from sabot.store.connection import Store
from sabot.store.derived.house import Grant, find_key, find_key_and_marks, read_setting
from sabot.store.unlogged.sessions import any_changed, find_session

KEY_RATE = 5000
SESSION_RATE = 20
# Static launch links, which anyone can make up: with one wallet token, and for one operator.
TOKEN_LAUNCH_RATE, OPERATOR_LAUNCH_RATE = 1, 50
BURST_SECONDS = 5

_MAX_BUCKETS = 100_000
_MOST_REMEMBERED = 100_000
_SEND_CREDENTIAL = "send a valid API key or session token as `Authorization: Bearer …`"


class RateLimited(Refusal):
    def __init__(self, rate: int, seconds: float, field: str) -> None:
        super().__init__(Code.RATE_LIMITED, f"more than {rate} requests a second", field)
        self.retry_after = math.ceil(seconds)


class _Rates:
    """A rate limiter for this process only. Counting in Redis would add a disk write to every request."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # The time at which each caller's burst allowance will be full again.
        self._whole_at: dict[str, float] = {}

    def take(self, caller: str, rate: int, field: str = "Authorization") -> None:
        now = time.monotonic()
        with self._lock:
            whole_at = max(self._whole_at.get(caller, now), now) + 1 / rate
            if whole_at > now + BURST_SECONDS:
                raise RateLimited(rate, whole_at - now - BURST_SECONDS, field)
            if len(self._whole_at) >= _MAX_BUCKETS:
                self._whole_at = {name: at for name, at in self._whole_at.items() if at > now}
            self._whole_at[caller] = whole_at


_rates = _Rates()


class _Holder(NamedTuple):
    """The owner of an API key or session token."""

    caller: Caller
    grant: Grant
    # None for a session.
    key: KeyIssued | None


_lately_seen: dict[tuple[Store, str], _Holder] = {}


def _look_up(store: Store, credential: str, client: str | None) -> _Holder:
    digest = keys.hash_key(credential)
    if (holder := _read_holder(store, credential, digest, client)) is None:
        _lately_seen.pop((store, digest), None)
        raise Refusal(Code.UNAUTHORIZED, _SEND_CREDENTIAL, "Authorization")
    if len(_lately_seen) >= _MOST_REMEMBERED:
        _lately_seen.clear()
    _lately_seen[store, digest] = holder
    return holder


def _read_holder(store: Store, credential: str, digest: str, client: str | None) -> _Holder | None:
    if (operator := keys.operator_of(credential)) is None:
        return None
    # A session never changes, so it is read from Redis only once. Its marks are read every time.
    session = (known := _lately_seen.get((store, digest))) and known.caller.session
    if not session and keys.is_session(credential):
        session = find_session(store, operator, digest)
    if session and store.has_passed(operator, session.expires_at):
        return None
    key_id = session.key_id if session else keys.key_id(digest)
    marks = session.marks(operator) if session else ()
    (key, expires_at, standing), found = find_key_and_marks(store, operator, key_id, marks)
    is_current = _is_current(store, operator, key, expires_at)
    if session:
        is_valid = (is_current or not session.key_id) and not any_changed(marks, found)
    else:
        was_issued = key is not None and hmac.compare_digest(key.key_hash, digest)
        is_valid = was_issued and is_current
        if not is_valid and client is not None and standing.epoch and not keys.is_session(credential):
            if was_issued:
                note_failure(store, operator, "ended_key", client, key_id)
            else:
                note_failure(store, operator, "unknown_key", client)
    grant = Grant(standing, key_id, expires_at, session.expires_at if session else None, marks)
    caller = Caller(operator, standing, key_id, session)
    return _Holder(caller, grant, None if session else key) if is_valid else None


def _is_current(store: Store, operator: str, key: KeyIssued | None, expires_at: int | None) -> bool:
    """A revoked key ends at the operator's time, so this host's clock must not decide."""
    return key is not None and (expires_at is None or store.now_ms(operator) < expires_at)


def key_is_current(store: Store, operator: str, key_id: str) -> bool:
    """A session that no key made has an empty `key_id`, which cannot be revoked."""
    return _is_current(store, operator, *find_key(store, operator, key_id)[:2]) or not key_id


def recognise(store: Store, credential: str) -> Caller | None:
    """Return who last used this credential, without asking Redis. It chooses a queue, and grants nothing."""
    return (holder := _lately_seen.get((store, keys.hash_key(credential)))) and holder.caller


def authenticate(
    store: Store,
    credential: str,
    needed: Role,
    players_too: bool = False,
    from_memory: bool = False,
    client: str | None = None,
) -> Caller:
    """Return the caller that owns the credential, or refuse.

    With `from_memory`, the caller may come from the cache. Use such a caller only for an append that checks its
    grant. For anything else, call `confirmed` first.

    `client` is the address that the request came from. With it, a key's use or failure is noted.
    """
    known = _lately_seen.get((store, keys.hash_key(credential))) if from_memory else None
    # Use the cache only to accept. Before refusing, check Redis, so that a revoked or expired credential gets 401 and
    # does not count against anyone's rate limit.
    if known and not _forbidden(store, known, needed, players_too):
        with suppress(RateLimited):
            _take_turn(store, known, client)
            return known.caller._replace(
                remembered=(known.grant, lambda: _look_up(store, credential, client).caller)
            )
    _take_turn(store, holder := _look_up(store, credential, client), client)
    if reason := _forbidden(store, holder, needed, players_too):
        raise Refusal(Code.FORBIDDEN, reason, "Authorization")
    return holder.caller


def _take_turn(store: Store, holder: _Holder, client: str | None) -> None:
    if holder.key:
        if client is not None:
            note_use(store, holder.caller.operator, holder.key.key_id, client)
        _rates.take(holder.key.key_hash, holder.key.rate or KEY_RATE)
    elif session := holder.caller.session:
        _rates.take(f"{holder.caller.operator} {session.player_id}", SESSION_RATE)


def _forbidden(store: Store, holder: _Holder, needed: Role, players_too: bool) -> str | None:
    if holder.key and not keys.may_act_as(holder.key.role, needed):
        return f"this needs an {needed} key, not an {holder.key.role} key"
    session = holder.caller.session
    if session and (not players_too or (session.read_only and needed != "auditor")):
        return "a player's session may not do this"
    return out_of_scope(store, holder.caller.operator, session) if session else None


def limit_launches(operator: str, name: str | None) -> None:
    """Count a launch that is about to be checked at the wallet, or without a name an unsigned one of free play."""
    if name:
        _rates.take(f"launch/{name}", TOKEN_LAUNCH_RATE, "token")
    _rates.take(f"{'launches' if name else 'demos'}/{operator}", OPERATOR_LAUNCH_RATE, "operator_id")


def authenticate_signed(
    store: Store, operator: str, body: bytes, header: Callable[[str], str | None], client: str
) -> Caller:
    """Authenticate a call of the wallet protocol, which is signed with the operator's RSA key."""
    wallet = read_setting(store, operator, "wallet", WalletConfigured)
    key = load_public_key(wallet.operator_key.encode()) if wallet and wallet.operator_key else None
    # This refuses during a rebuild, when the wallet's key may be missing and a good signature would seem bad.
    caller = keyless_caller(store, operator)
    if not (wallet and key and is_signed(key, body, header(wallet.signature_header) or "")):
        if caller.epoch:
            note_failure(store, operator, "bad_signature", client)
        raise Refusal(Code.UNAUTHORIZED, "the body is not signed with that operator's operator_key")
    _rates.take(operator, KEY_RATE)
    return caller


def keyless_caller(store: Store, operator: str, by: str = "") -> Caller:
    """Make a caller for work that no API key asked for. The log records `by` in place of a key id."""
    return Caller(operator, find_key(store, operator, "")[2], by)
