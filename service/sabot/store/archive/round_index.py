"""The landmarks and projections of archived rounds and shoes. They are derived, so a rebuild writes them again."""

import secrets
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import msgspec

from sabot.store.archive.segments import archive_of, read_compressed, write_compressed
from sabot.store.backends.folder import Archive
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

ROUND_LANDMARKS = ("opened", "closed", "ended", "settled")
SHOE_LANDMARKS = ("committed", "shuffled", "rounds_before", "retired")
# A file stores each round's projection next to its landmarks, under a name such as `projection:7`.
PROJECTION = "projection"


@lru_cache(maxsize=64)
def _read(archive: Archive, name: str) -> dict[str, str]:
    return msgspec.json.decode(read_compressed(archive, name), type=dict[str, str])


class RoundIndex:
    def __init__(self, store: Store, operator: str, table_id: str) -> None:
        self._store = store
        self._keys = Keys(operator)
        self._table_id = table_id

    def last(self, what: Literal["rounds", "shoes"]) -> int:
        key = self._keys.archived(what, self._table_id)
        found = self._store.of(self._keys.operator).zrange(key, -1, -1, withscores=True)
        return int(found[0][1]) if found else 0

    def fill(self, names: Sequence[str], found: list[bytes | None]) -> list[bytes | None]:
        """Fill in from the archive the values that Redis did not have.

        Ask Redis before calling this. In that order, a value that is being archived cannot be missed.
        """
        missing = [index for index, value in enumerate(found) if value is None]
        asking = self._store.of(self._keys.operator).pipeline(transaction=False)
        for index in missing:
            kind, _, number = names[index].partition(":")
            key = self._keys.archived("shoes" if kind in SHOE_LANDMARKS else "rounds", self._table_id)
            asking.zrangebyscore(key, number, "+inf", 0, 1)
        for index, files in zip(missing, asking.execute(), strict=True):
            if files and (value := _read(archive_of(self._store), files[0].decode()).get(names[index])):
                found[index] = value.encode()
        return found

    def write(self, values: dict[str, str]) -> str:
        name = f"index/{self._keys.operator}/{secrets.token_hex(16)}.rounds.json.gz"
        write_compressed(archive_of(self._store), name, msgspec.json.encode(values))
        return name

    def files(self) -> list[str]:
        key = self._keys.archived("rounds", self._table_id)
        return [name.decode() for name in self._store.of(self._keys.operator).zrange(key, 0, -1)]
