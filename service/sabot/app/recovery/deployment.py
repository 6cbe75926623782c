"""Ties a store to a secrets file, and checks before every start that the two still belong together."""

from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import nullcontext, suppress

from msgspec.structs import replace

from sabot.app.keyring import Keyring, new_keyring, read_keyring, require_replaceable
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.errors import Unusable
from sabot.files import rename_durably, write_json
from sabot.store.connection import Store, StoreError
from sabot.store.formats import FORMAT
from sabot.store.health.server_requirements import MIN_VERSION, hazards
from sabot.store.node import Node
from sabot.store.unlogged.deployment import (
    Identity,
    archive_owner,
    claim_archive,
    read_identity,
    refresh_copies,
    refuse_unfinished_restore,
    restore_stage,
    set_restore_stage,
    upgrade_format,
    write_identity,
)

# How long a check waits for the rest of a Cluster, once one primary has passed.
_STRAGGLER_SECONDS = 0.5


def check_server(node: Node, settings: Settings) -> None:
    name = f"the store's server at {node.address}" if node.is_in_cluster else "the store"
    if node.version[0] < MIN_VERSION:
        version = node.server["redis_version"]
        raise Unusable(f"{name} is Redis {version}; Sabot needs Redis {MIN_VERSION} or later, or Valkey")
    if node.server.get("arch_bits", "64") != "64":
        raise Unusable(f"{name} is a 32-bit build, whose scripts cannot write large amounts")
    found = hazards(node, settings.vouch_for_fsync)
    node.redis.ping()
    if found and not settings.accept_unsafe_store:
        raise Unusable(
            f"{name} could lose or evict writes: {'; '.join(found)}. Change its configuration, or accept"
            " the risk with --accept-unsafe-store or SABOT_ACCEPT_UNSAFE_STORE=1"
        )


def _check_primaries(store: Store, settings: Settings) -> None:
    """Every primary that answers must be safe, and one must answer. A dead shard stops only its own operators."""
    primaries = store.topology.primaries()
    if not primaries:
        raise Unusable("the Cluster has no slots assigned")
    pool = ThreadPoolExecutor(len(primaries))
    checks = [pool.submit(check_server, node, settings) for node in primaries]
    pool.shutdown(wait=False)
    has_passed = any(not check.exception() for check in as_completed(checks))
    for check in wait(checks, _STRAGGLER_SECONDS).done:
        with suppress(StoreError) if has_passed else nullcontext():
            check.result()


def check_store(store: Store, settings: Settings) -> None:
    _check_primaries(store, settings)
    if store.topology.is_cluster and settings.queue_url == settings.redis_url:
        raise Unusable("the store is a Cluster, so set SABOT_QUEUE_URL to a plain Redis for the queue")
    if not store.topology.is_cluster and len(store.topology.seeds) > 1:
        raise Unusable("SABOT_REDIS_URL lists several servers, but they are not a Cluster")


def _require_choice_of_replicas(store: Store, settings: Settings) -> None:
    """Not on a Cluster, where release 0.1.0 started with this default."""
    if store.topology.has_sentinels and settings.replicas is None:
        count = store.redis.info("replication")["connected_slaves"]
        if count > store.replicas:
            raise Unusable(
                f"the primary has {count} replicas, so set SABOT_REPLICAS: with {count} no failover loses a bet,"
                " and with fewer play goes on without one server. See docs/redis.md"
            )


def check_deployment(settings: Settings, store: Store | None = None) -> Identity:
    store = store or open_store(settings)
    check_store(store, settings)
    _require_choice_of_replicas(store, settings)
    identity = check_secrets(store, settings)
    if restore_stage(store):
        write_identity(store, identity, replace=True)
        set_restore_stage(store, None)
    claim_archive(store, identity.name)
    upgrade_format(store)
    refresh_copies(store)
    return identity


def check_secrets(store: Store, settings: Settings) -> Identity:
    """Check that the secrets file belongs to the store. Writes nothing.

    Returns the store's identity, or the identity that a restored store will take.
    """
    refuse_unfinished_restore(store)
    stored = read_identity(store)
    if stored is None and not settings.secrets_file.exists():
        raise Unusable("this store has not been set up: run `sabot init`")
    if stored is None:
        # Starting again with these secrets would sign a second history under the same origins.
        raise Unusable(
            f"the store is empty, but {settings.secrets_file} belongs to one that was set up. Point Sabot at"
            " that store or bring its data back; to start afresh, move the secrets file away"
        )
    keyring = read_keyring(settings.secrets_file)
    now = identity_of(keyring)
    if restore_stage(store) and now.name == stored.name and set(stored.secret_ids) <= set(now.secret_ids):
        # The secrets may have been rotated since the backup.
        return now
    # In the middle of a rotation the file has a signing key or a master secret that the store may not know.
    count = len(stored.secret_ids) - len(keyring.lost_secret_ids)
    known = replace(keyring, master_secrets=keyring.master_secrets[:count])
    if all(stored != identity_of(replace(known, signing_keys=[key])) for key in keyring.signing_keys):
        raise Unusable(f"{settings.secrets_file} does not hold the secrets of this store, {stored.name}")
    return stored


def initialise(settings: Settings, name: str | None = None, secrets_lost: bool = False) -> Identity:
    """Set up the store and its secrets file. It is safe to run again, even after an interruption."""
    store, path = open_store(settings), settings.secrets_file
    check_store(store, settings)
    if path.exists() and secrets_lost:
        raise Unusable(f"{path} exists, so the secrets are not lost")
    refuse_unfinished_restore(store)
    if not path.exists():
        if read_identity(store) is None and (owner := archive_owner(store)):
            raise Unusable(
                f"SABOT_ARCHIVE is that of {owner}: restore that deployment, or choose another place"
            )
        _create_secrets(store, settings, name, secrets_lost)
    identity = check_deployment(settings, store)
    if name not in (None, identity.name):
        raise Unusable(f"this store is already set up as {identity.name}")
    return identity


def _create_secrets(store: Store, settings: Settings, name: str | None, secrets_lost: bool) -> None:
    # Write a draft, and rename it only after the store has the identity. So if a secrets file exists, its store was
    # set up.
    path = settings.secrets_file
    require_replaceable(path)
    draft = path.with_name(path.name + ".new")
    stored = read_identity(store)
    keyring = read_keyring(draft) if draft.exists() else None
    if not (stored and keyring and stored == identity_of(keyring)):
        if stored and not secrets_lost:
            raise Unusable(
                f"this store is set up as {stored.name}, but its secrets are not at {path}. Put them back; only"
                " if every copy is gone, pass --secrets-lost"
            )
        lost = stored.secret_ids if stored else []
        keyring = new_keyring(stored.name if stored else name, lost)
        write_json(draft, keyring)
        write_identity(store, identity_of(keyring), replace=stored is not None)
    rename_durably(draft, path)


def identity_of(keyring: Keyring) -> Identity:
    secret_ids = [*keyring.lost_secret_ids, *keyring.master_secrets_by_id()]
    return Identity(FORMAT, keyring.name, str(keyring.signer().verifier_key), secret_ids)
