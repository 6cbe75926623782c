"""An operator's own settings: its API keys, currencies, switches, wallet and webhooks, and its players' protection."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.events import KeyIssued, ThresholdsSet, WalletConfigured
from sabot.log.streams import HOUSE
from sabot.store.connection import Store
from sabot.store.derived.indexes import index_house_event
from sabot.store.keyspace import Keys
from sabot.store.log import freeze
from sabot.store.log.append import Append
from sabot.table.protection import UNPROTECTED, Protection

E = TypeVar("E", bound=Event)


class Standing(NamedTuple):
    """What every request needs to know of its operator."""

    epoch: int
    is_sandbox: bool
    has_wallet: bool
    # Changed by every rebuild.
    generation: str
    is_suspended: bool


class Grant(NamedTuple):
    """The facts on which a caller was authenticated, so that an append can check them again."""

    standing: Standing
    key_id: str
    key_expires_at: int | None
    session_expires_at: int | None
    # See `Session.marks`.
    session_marks: tuple[tuple[str, str], ...] = ()


def guard_grant(append: Append, grant: Grant) -> None:
    """Make the append conflict if the key or session has ended or expired, or the standing changed."""
    append.expect(append.keys.house, "epoch", str(grant.standing.epoch))
    append.expect(append.keys.house, "remote", "1" * grant.standing.has_wallet)
    append.expect(append.keys.house, "generation", grant.standing.generation)
    append.expect(append.keys.house, f"expires:{grant.key_id}", str(grant.key_expires_at or ""))
    for deadline in filter(None, (grant.key_expires_at, grant.session_expires_at)):
        append.expect_before(deadline)
    for key, value in grant.session_marks:
        append.expect(key, "mark", value, if_absent=value)


def add_to_house(append: Append, events: Iterable[Event]) -> Append:
    for event in events:
        append.event(HOUSE, event)
        index_house_event(append, event)
    return append


def find_key(store: Store, operator: str, key_id: str) -> tuple[KeyIssued | None, int | None, Standing]:
    """The key, when it expires, and its operator's standing."""
    return _key_from(store, operator, store.of(operator).hmget(Keys(operator).house, _key_fields(key_id)))


def find_key_and_marks(
    store: Store, operator: str, key_id: str, marks: Sequence[tuple[str, str]]
) -> tuple[tuple[KeyIssued | None, int | None, Standing], list[bytes | None]]:
    """Like `find_key`, and read a session's marks in the same round trip."""
    if not marks:
        return find_key(store, operator, key_id), []
    reading = store.of(operator).pipeline(transaction=False).hmget(Keys(operator).house, _key_fields(key_id))
    for key, _ in marks:
        reading.hget(key, "mark")
    stored, *found = reading.execute()
    return _key_from(store, operator, stored), found


def _key_fields(key_id: str) -> tuple[str, ...]:
    return (
        f"key:{key_id}",
        f"expires:{key_id}",
        "sandbox",
        "remote",
        "generation",
        "suspended",
        *freeze.FIELDS,
    )


def _key_from(
    store: Store, operator: str, stored: list[Any]
) -> tuple[KeyIssued | None, int | None, Standing]:
    key, expires_at, sandbox, remote, generation, suspended, *admitting = stored
    epoch = freeze.admit(store, operator, admitting) or 0
    standing = Standing(epoch, bool(sandbox), bool(remote), (generation or b"").decode(), bool(suspended))
    return key and msgspec.json.decode(key, type=KeyIssued), expires_at and int(expires_at), standing


def read_setting(store: Store, operator: str, field: str, kind: type[E]) -> E | None:
    stored = store.of(operator).hget(Keys(operator).house, field)
    return msgspec.json.decode(stored, type=kind) if stored else None


def read_settings(store: Store, operator: str, prefix: str, kind: type[E]) -> list[E]:
    stored = dict(store.of(operator).hscan_iter(Keys(operator).house, f"{prefix}:*", count=1000))
    return [msgspec.json.decode(stored[field], type=kind) for field in sorted(stored)]


def read_wallet(store: Store, operator: str) -> WalletConfigured:
    if configured := read_setting(store, operator, "wallet", WalletConfigured):
        return configured
    raise Refusal(Code.WRONG_WALLET_MODE, "this operator has no remote wallet")


def is_suspended(store: Store, operator: str) -> bool:
    return bool(store.of(operator).hexists(Keys(operator).house, "suspended"))


def read_protections(store: Store, operator: str, player_ids: list[str]) -> dict[str, Protection]:
    stored = store.of(operator).hmget(Keys(operator).protection, player_ids)
    return {
        player_id: msgspec.json.decode(each, type=Protection) if each else Protection()
        for player_id, each in zip(player_ids, stored, strict=True)
    }


def guard_protection(append: Append, player_id: str, protection: Protection, now: int) -> None:
    """Make the append conflict if the player's protection is no longer what it was at `now`."""
    if protection == UNPROTECTED:
        append.expect(append.keys.protection, player_id, "")
        return
    append.expect(append.keys.protection, player_id, canonical.encode(protection).decode())
    if changes_at := protection.next_change(now):
        append.expect_before(changes_at)


def guard_thresholds(store: Store, append: Append, currency: str) -> ThresholdsSet:
    """Return a currency's thresholds, and make the append conflict if they change meanwhile."""
    stored = read_setting(store, append.keys.operator, field := f"thresholds:{currency}", ThresholdsSet)
    append.expect(append.keys.house, field, canonical.encode(stored).decode() if stored else "")
    return stored or ThresholdsSet(currency, "")
