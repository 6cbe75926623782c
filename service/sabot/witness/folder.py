"""A witness's folder: its private key, and the store that must never be parted from that key."""

import fcntl
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sabot.errors import Unusable, as_unusable
from sabot.files import read_json, write_durably, write_json
from sabot.ids import Hash
from sabot.log.cosignatures import ED25519, Cosigner
from sabot.witness.store import WitnessStore

KEY_FILE, PUBLIC_FILE, STORE_FILE = "key.json", "witness.pub", "witness.sqlite3"

# No comma, because SABOT_WITNESSES is a list with commas.
_NAME = r"[A-Za-z0-9][A-Za-z0-9._/:@-]{0,127}"


class _Key(Struct):
    format: Literal["sabot-witness-key/1"]
    name: Annotated[str, Meta(pattern=rf"\A{_NAME}\Z")]
    type: Literal[4, 6]
    seed: Hash


def prepare(folder: Path, name: str | None = None, ml_dsa: bool = False, state_lost: bool = False) -> None:
    """Make the store and then the key, if they are not there. Each step can be interrupted and run again."""
    if name is not None and not re.fullmatch(_NAME, name):
        raise Unusable(
            "a witness's name is 1 to 128 of A-Z a-z 0-9 . _ / : @ -, such as regulator.example/one"
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(folder), _connected(folder) as store:
        has_key = (folder / KEY_FILE).exists()
        if store.is_blank:
            if has_key and not state_lost:
                raise _state_lost(folder)
            store.create()
        if not has_key:
            if (folder / PUBLIC_FILE).exists():
                raise Unusable(
                    f"{folder / KEY_FILE} is gone. Restore it, or delete {PUBLIC_FILE} to go on with a new key"
                )
            chosen = name or f"witness-{secrets.token_hex(4)}"
            write_json(
                folder / KEY_FILE,
                _Key("sabot-witness-key/1", chosen, 6 if ml_dsa else 4, secrets.token_hex(32)),
            )
        key = read_cosigner(folder).key
        if name not in (None, key.name) or (ml_dsa and key.algorithm == ED25519):
            raise Unusable(f"{folder} already has the key {key.label}, whose name and type cannot change")
        write_durably(folder / PUBLIC_FILE, f"{key}\n".encode(), mode=0o644)


def read_cosigner(folder: Path) -> Cosigner:
    key = read_json(folder / KEY_FILE, _Key)
    return Cosigner(key.name, bytes.fromhex(key.seed), key.type)


@contextmanager
def opened(folder: Path) -> Iterator[WitnessStore]:
    if not (folder / KEY_FILE).exists():
        raise Unusable(f"{folder} is not a witness's folder; `sabot witness serve` makes one")
    with _connected(folder) as store:
        if store.is_blank:
            raise _state_lost(folder)
        yield store


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _connected(folder: Path) -> Iterator[WitnessStore]:
    path = folder / STORE_FILE
    with as_unusable(sqlite3.Error, prefix=f"{path}: "), closing(WitnessStore(path)) as store:
        yield store


def _state_lost(folder: Path) -> Unusable:
    return Unusable(
        f"{folder / STORE_FILE} is gone or empty, so this key could cosign a rewritten history. Start a new "
        "witness in another folder, or accept that with `sabot witness serve --state-lost`"
    )
