"""Issuing, listing, rotating and revoking API keys, and minting and ending player sessions.

Credentials are never stored. With an idempotency key, a credential is derived and not random, so that a duplicate
request gets the same credential.
"""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from sabot import canonical
from sabot.app.operators.house import commit_once
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.event import Event
from sabot.house import keys
from sabot.house.events import KeyIssued, KeyNamed, KeyRevoked
from sabot.house.idempotency import Idempotency
from sabot.store.derived.house import find_key, read_settings
from sabot.store.log.append import Repeat
from sabot.store.log.idempotency import recall
from sabot.store.unlogged.sessions import (
    Launch,
    Session,
    end_sessions,
    find_session,
    read_player_mark,
    recall_launch,
    remember_launch,
    save_session,
)

MAX_KEYS = 1000


class KeyView(NamedTuple):
    key_id: str
    role: str
    rate: int | None
    expires_at: int | None
    name: str | None
    issued_by: str


class Visit(NamedTuple):
    """What a launch tells the table page."""

    lang: str | None = None
    lobby_url: str | None = None


_PLAIN_VISIT = Visit()


def _credential(
    service: Service,
    caller: Caller,
    make: Callable[[str, bytes], str],
    exists: Callable[[str], object],
    idempotency: Idempotency | None,
    *more: object,
) -> str:
    """Make an API key or a session token.

    The master secret may have been rotated since the first request, so look for a credential from an older secret
    before using the current one.
    """
    if idempotency is None:
        return make(caller.operator, secrets.token_bytes(32))
    derive = partial(service.secrets.derive, "credential", caller.operator, *idempotency, *more)
    *earlier, current = (make(caller.operator, derive(secret_id=each)) for each in service.secrets.secret_ids)
    return next((each for each in earlier if exists(keys.hash_key(each))), current)


def _view(key: KeyIssued, expires_at: int | None, names: Mapping[str, str]) -> KeyView:
    return KeyView(key.key_id, key.role, key.rate, expires_at, names.get(key.key_id), key.by)


def key_names(service: Service, caller: Caller) -> dict[str, str]:
    """The latest name of every key that has one, also of those that have ended."""
    return _names(service, caller, read_settings(service.store, caller.operator, "key", KeyIssued))


def _names(service: Service, caller: Caller, issued: list[KeyIssued]) -> dict[str, str]:
    named = read_settings(service.store, caller.operator, "name", KeyNamed)
    return {each.key_id: each.name for each in issued if each.name} | {
        each.key_id: each.name for each in named
    }


def read_key(service: Service, caller: Caller, key_id: str) -> KeyView:
    key, expires_at = _find(service, caller, key_id)
    return _view(key, expires_at, _names(service, caller, [key]))


def list_keys(service: Service, caller: Caller) -> list[KeyView]:
    """List the keys that are not expired or revoked."""
    store, operator = service.store, caller.operator
    issued = read_settings(store, operator, "key", KeyIssued)
    now, names = store.now_ms(operator), _names(service, caller, issued)
    views = (_view(key, find_key(store, operator, key.key_id)[1], names) for key in issued)
    return [view for view in views if view.expires_at is None or now < view.expires_at]


def issue_key(
    service: Service,
    caller: Caller,
    role: keys.Role,
    rate: int | None,
    idempotency: Idempotency | None,
    name: str | None = None,
    reason: str | None = None,
    also: Event | None = None,
) -> tuple[KeyView, str]:
    def exists(key_hash: str) -> object:
        return find_key(service.store, caller.operator, keys.key_id(key_hash))[0]

    key = _credential(service, caller, keys.make_key, exists, idempotency)
    issued = KeyIssued(
        keys.key_id(digest := keys.hash_key(key)), digest, role, caller.key_id, rate, name, reason
    )
    is_new = recall(service.store, caller.operator, idempotency) is None
    if is_new and len(list_keys(service, caller)) >= MAX_KEYS:
        raise Refusal(Code.TOO_MANY, f"the operator has {MAX_KEYS} keys")
    append = service.append_for(caller, idempotency)
    reused = Refusal(Code.IDEMPOTENCY_KEY_REUSED, "this key has made an API key before", "Idempotency-Key")
    append.expect(append.keys.house, f"key:{issued.key_id}", "", reused)
    commit_once(append, issued, *([also] if also else []))
    return KeyView(issued.key_id, role, rate, None, name, caller.key_id), key


def _find(service: Service, caller: Caller, key_id: str) -> tuple[KeyIssued, int | None]:
    key, expires_at, _ = find_key(service.store, caller.operator, key_id)
    if key is None:
        raise Refusal(Code.KEY_NOT_FOUND, f"there is no key {key_id}", "key")
    return key, expires_at


def rotate_key(
    service: Service,
    caller: Caller,
    key_id: str,
    grace_seconds: int,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> tuple[KeyView, str]:
    old, expires_at = _find(service, caller, key_id)
    now = service.store.now_ms(caller.operator)
    ends_at = now + grace_seconds * 1000
    if expires_at and expires_at <= now and recall(service.store, caller.operator, idempotency) is None:
        raise Refusal(Code.KEY_NOT_FOUND, f"key {key_id} has ended", "key")
    revoked = KeyRevoked(key_id, min(ends_at, expires_at or ends_at), caller.key_id, reason)
    name = key_names(service, caller).get(key_id)
    return issue_key(service, caller, old.role, old.rate, idempotency, name, reason, revoked)


def name_key(
    service: Service,
    caller: Caller,
    key_id: str,
    name: str,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> KeyView:
    is_new = read_key(service, caller, key_id).name != name
    events = [KeyNamed(key_id, name, caller.key_id, reason)] if is_new else []
    commit_once(service.append_for(caller, idempotency), *events)
    return read_key(service, caller, key_id)


def revoke_key(
    service: Service, caller: Caller, key_id: str, idempotency: Idempotency | None, reason: str | None = None
) -> KeyView:
    if key_id == caller.key_id:
        raise invalid("key", "a key cannot revoke itself, which could lock the operator out; rotate it")
    (_, expires_at), now = _find(service, caller, key_id), service.store.now_ms(caller.operator)
    events = (
        [KeyRevoked(key_id, now, caller.key_id, reason)] if expires_at is None or now < expires_at else []
    )
    commit_once(service.append_for(caller, idempotency), *events)
    return read_key(service, caller, key_id)


def mint_session(
    service: Service,
    caller: Caller,
    player_id: str,
    currency: str,
    seconds: int,
    wallet_token: str | None,
    idempotency: Idempotency | None,
    visit: Visit = _PLAIN_VISIT,
) -> tuple[Session, str]:
    if caller.standing.has_wallet and not wallet_token:
        raise invalid("wallet_token", "is required with a remote wallet")
    # The token depends on the API key and on its own expiry, so that no later call can revive an ended token.
    idempotency = idempotency and idempotency._replace(
        request_hash=canonical.digest([idempotency.request_hash, caller.key_id])[:32]
    )
    sealed = service.secrets.seal(caller.operator, wallet_token) if wallet_token else None
    now = service.store.now_ms(caller.operator)
    mark = read_player_mark(service.store, caller.operator, player_id)
    session = Session(
        player_id,
        currency,
        now + seconds * 1000,
        caller.key_id,
        sealed,
        player_mark=mark,
        started_at=now,
        **visit._asdict(),
    )
    if wallet_token:
        # So that ending the player's sessions also stops launches with this wallet token.
        remember_launch(
            service.store,
            caller.operator,
            *first_launch(service, caller.operator, player_id, wallet_token, now),
        )
    exists = partial(find_session, service.store, caller.operator)
    token_until = partial(_credential, service, caller, keys.make_session_token, exists, idempotency)
    token = token_until(session.expires_at)
    try:
        save_session(service.store, caller.operator, keys.hash_key(token), session, idempotency)
    except Repeat as repeat:
        return replace(session, expires_at=repeat.seq), token_until(repeat.seq)
    return session, token


def first_launch(
    service: Service, operator: str, player_id: str, wallet_token: str, now: int
) -> tuple[str, Launch]:
    """Name a wallet token, and return its first use. That is now, unless an earlier one is remembered."""
    # The name is keyed, because a wallet's token may be short enough to guess. After the master secret has been
    # rotated, an older secret may have named this launch.
    identity = ("launch", operator, canonical.digest([player_id, wallet_token]))
    for secret_id in service.secrets.secret_ids:
        name = service.secrets.derive(*identity, secret_id=secret_id).hex()
        if first := recall_launch(service.store, operator, name):
            return name, first
    return name, Launch(now, read_player_mark(service.store, operator, player_id))


def token_for(service: Service, caller: Caller, session: Session) -> str:
    """Store the session under a new token."""
    token = keys.make_session_token(caller.operator, secrets.token_bytes(32))
    save_session(service.store, caller.operator, keys.hash_key(token), session, None)
    return token


def end_session(service: Service, caller: Caller, token: str, idempotency: Idempotency | None) -> str:
    """End a session, with any others of the same launch. Returns its player."""
    session = find_session(service.store, caller.operator, keys.hash_key(token))
    if session is None:
        raise Refusal(Code.SESSION_NOT_FOUND, "there is no such session, or it has expired", "token")
    end_sessions(service.store, caller.operator, session.player_id, session.name, idempotency)
    return session.player_id


def end_player_sessions(
    service: Service, caller: Caller, player_id: str, idempotency: Idempotency | None
) -> None:
    end_sessions(service.store, caller.operator, player_id, None, idempotency)
