"""What the store knows of the deployment: its public identity and its operators."""

import io
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from typing import Any, Literal

import msgspec

from sabot import canonical
from sabot.errors import Unusable
from sabot.event import Event, Value
from sabot.house.events import OperatorCreated
from sabot.house.free_play import is_free_play
from sabot.log.streams import HOUSE
from sabot.store.backends.folder import OWNER, ArchiveError, NotInArchive
from sabot.store.connection import Store, StoreError
from sabot.store.copies import copy_string, read_string
from sabot.store.derived.house import add_to_house
from sabot.store.formats import FENCE, FORMAT, require_known
from sabot.store.keyspace import DEPLOYMENT, HAS_ARCHIVE, RESTORE, Keys, Stop
from sabot.store.log.append import Append
from sabot.store.log.external_checkpoints import read_external
from sabot.store.log.freeze import admission
from sabot.store.registry import copy_operators, register_operator


class Identity(Value, frozen=True):
    """The deployment's public identity. It lets a process notice that it has another deployment's secrets."""

    format: str
    name: str
    verifier_key: str
    # The id of every master secret so far. The last one is in use.
    secret_ids: list[str]


def read_identity(store: Store) -> Identity | None:
    """Return the identity in this version's format. Raises `NewerFormat` if a later version has upgraded the store."""
    stored = read_string(store, DEPLOYMENT)
    return None if stored is None else _decode_identity(stored)


def _decode_identity(stored: bytes) -> Identity:
    fields = msgspec.json.decode(stored)
    require_known("the store", fields.get("format"))
    return msgspec.convert(fields | {"format": FORMAT}, Identity)


def write_identity(store: Store, identity: Identity, replace: bool) -> None:
    current = msgspec.structs.replace(identity, format=FORMAT)
    store.of(DEPLOYMENT).set(DEPLOYMENT, canonical.encode(current), nx=not replace)
    store.confirm(DEPLOYMENT)


def upgrade_format(store: Store) -> None:
    """Give an older store this version's format, so that no older process can start on it.

    Each operator gets its fence when it is next admitted, so this needs only the server of the identity.
    """

    def is_older(stored: bytes | None) -> bool:
        return stored is not None and msgspec.json.decode(stored).get("format") != FORMAT

    def upgrade(writing: Any) -> None:
        if is_older(stored := writing.get(DEPLOYMENT)):
            writing.multi()
            writing.set(DEPLOYMENT, canonical.encode(_decode_identity(stored)))

    if is_older(read_string(store, DEPLOYMENT)):
        store.of(DEPLOYMENT).transaction(upgrade, DEPLOYMENT)
        store.confirm(DEPLOYMENT)


def refuse_newer_store(store: Store) -> None:
    """Raise `NewerFormat` if a later version has upgraded the store. While Redis cannot say, the fences suffice."""
    with suppress(StoreError):
        read_identity(store)
    store.unpin()


def restore_stage(store: Store) -> str | None:
    stage = read_string(store, RESTORE)
    return stage.decode() if stage else None


def set_restore_stage(store: Store, stage: Literal["loading", "awaiting secrets"] | None) -> None:
    redis = store.of(RESTORE)
    redis.set(RESTORE, stage) if stage else redis.delete(RESTORE)
    store.confirm(RESTORE)


def refuse_unfinished_restore(store: Store) -> None:
    if restore_stage(store) == "loading":
        raise Unusable("a restore into this store has not finished: run `sabot restore` again")


def archive_owner(store: Store) -> str | None:
    with suppress(NotInArchive):
        return store.archive.get(OWNER).decode(errors="replace").strip() if store.archive else None
    return None


def check_archive(store: Store, name: str) -> None:
    """Refuse another deployment's archive, or a missing one, such as on a host where it is not mounted."""
    if (owner := archive_owner(store)) not in (None, name):
        raise Unusable(f"SABOT_ARCHIVE is that of {str(owner)[:100]}, not of {name}")
    if owner is None and has_archive(store):
        raise Unusable(f"{name} has an archive, and SABOT_ARCHIVE does not lead to it")


def has_archive(store: Store) -> bool:
    return bool(read_string(store, HAS_ARCHIVE))


def claim_archive(store: Store, name: str) -> None:
    """Check the archive, and on first use write the deployment's name into it."""
    is_claimed = has_archive(store)
    # Play continues while a claimed archive is unreachable, so a process may also start then.
    with suppress(ArchiveError) if is_claimed else nullcontext():
        check_archive(store, name)
    if store.archive and not is_claimed:
        store.archive.put(OWNER, io.BytesIO(f"{name}\n".encode()))
        store.of(HAS_ARCHIVE).set(HAS_ARCHIVE, "1")


def refresh_copies(store: Store) -> None:
    for key in (DEPLOYMENT, RESTORE, HAS_ARCHIVE) if store.topology.is_cluster else ():
        copy_string(store, key)
    with suppress(StoreError):
        copy_operators(store)


def read_epoch(store: Store, operator: str) -> int | None:
    """Return the operator's epoch, or None if there is no such operator."""
    epoch = store.of(operator).hget(Keys(operator).house, "epoch")
    return int(epoch) if epoch else None


def create_operator(store: Store, created: OperatorCreated, first: Iterable[Event]) -> None:
    if read_epoch(store, created.operator) is None and read_external(store, created.operator).epoch:
        # Checkpoints were already signed under this id, and a new log would contradict them.
        raise Unusable(
            f"operator {created.operator} was lost from this store; restore it, or take another id"
        )
    # Register first. A registered id without an operator is harmless, but workers never see an unregistered one.
    if not is_free_play(created.operator):
        register_operator(store, created.operator)
    append = Append(store, created.operator, None, mode="admitting")
    append.expect_size(HOUSE, 0, Unusable(f"operator {created.operator} already exists"))
    for field, value in {**admission(store, created.operator), Stop.FROZEN: FENCE}.items():
        append.write("HSET", append.keys.house, field, value)
    add_to_house(append, [created, *first]).commit()
    store.confirm(created.operator)


def append_to_house(store: Store, operator: str, events: Iterable[Event]) -> None:
    add_to_house(Append(store, operator, None), events).commit()
    store.confirm(operator)
