"""The one place where the store, the secrets and the settings are wired together."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sabot.app.derived_secrets import DerivedSecrets
from sabot.app.keyring import read_keyring
from sabot.app.settings import Settings
from sabot.house.idempotency import Idempotency
from sabot.log.streams import Origin, table_stream
from sabot.store.backends.folder import Archive, Folder
from sabot.store.connection import Store
from sabot.store.derived.house import Grant, Standing
from sabot.store.log.append import Append
from sabot.store.node import Node
from sabot.store.sentinels import open_node
from sabot.store.unlogged.sessions import Session
from sabot.table.dealer import Dealer


class Caller(NamedTuple):
    operator: str
    standing: Standing
    key_id: str
    # Set if the caller is a player.
    session: Session | None = None
    # Set if the caller was authenticated from the cache: the grant that the append must check, and a function that
    # authenticates the caller against the store.
    remembered: tuple[Grant, Callable[[], "Caller"]] | None = None

    def confirmed(self) -> "Caller":
        return self.remembered[1]() if self.remembered else self

    @property
    def epoch(self) -> int:
        return self.standing.epoch

    @property
    def is_free_play(self) -> bool:
        return self.session is not None and self.session.host is not None

    def quotas(self, of_process: int, of_operator: int, of_player: int) -> dict[str, int]:
        """The quotas that this caller counts against. An operator's players and its API keys have separate ones."""
        if self.session is None:
            return {"this process": of_process, f"operator {self.operator}": of_operator}
        player = f"player {self.operator}/{self.session.player_id}"
        return {"this process": of_process, f"the players of {self.operator}": of_operator, player: of_player}

    def may_see(self, player_id: str) -> bool:
        return self.session is None or self.session.player_id == player_id


def open_store(settings: Settings) -> Store:
    return Store(settings.redis_url, settings.replicas, _open_archive(settings), settings.sentinels)


def open_queue_server(settings: Settings) -> Node:
    follows_store = settings.queue_url == settings.redis_url
    return open_node(settings.queue_url.split()[0], settings.sentinels if follows_store else "")


def _open_archive(settings: Settings) -> Archive | None:
    if not (settings.archive and settings.has_bucket):
        return Folder(Path(settings.archive)) if settings.archive else None
    from sabot.store.backends.s3 import Bucket

    return Bucket(settings.archive, settings.archive_login)


class Service:
    """What every use case needs. Creating it does not connect to Redis."""

    def __init__(self, settings: Settings) -> None:
        keyring = read_keyring(settings.secrets_file)
        self.settings = settings
        self.store = open_store(settings)
        self.signer = keyring.signer()
        self._name = keyring.name
        self._master_secrets = keyring.master_secrets_by_id()
        self.secrets = DerivedSecrets(self._master_secrets)
        self._lost_secret_ids = frozenset(keyring.lost_secret_ids)

    def append_for(self, caller: Caller, idempotency: Idempotency | None) -> Append:
        return Append(self.store, caller.operator, caller.standing.generation, idempotency)

    def origin(self, operator: str, epoch: int, stream: str) -> Origin:
        return Origin(self._name, operator, epoch, stream)

    def has_lost(self, secret_id: str) -> bool:
        return secret_id in self._lost_secret_ids

    def dealer(self, operator: str, table_id: str, sandbox_seed: str | None = None) -> Dealer:
        stream = f"{operator}/{table_stream(table_id)}"
        return Dealer(
            stream, secrets.token_hex(16), self._master_secrets, self._lost_secret_ids, sandbox_seed
        )
