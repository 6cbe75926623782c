"""A sorted set of fixed-width records in immutable files, which are searched without being read whole.

Each addition is a new file. Files of similar size are merged, so there are about log2(records) of them.
"""

import heapq
import secrets
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

from sabot.store.archive.segments import archive_of
from sabot.store.backends.folder import Archive, ArchiveError, NotInArchive
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

RECORD_BYTES = 41
# A page is this many records, followed by their CRC-32. The last page may have fewer records.
PAGE_RECORDS = 256

_PAGE_BYTES = PAGE_RECORDS * RECORD_BYTES + 4
_PAGES_IN_A_SCAN = 256


def _read_pages(archive: Archive, name: str, first: int, pages: int) -> list[bytes]:
    content, records = archive.get(name, first * _PAGE_BYTES, pages * _PAGE_BYTES), list[bytes]()
    for start in range(0, pages * _PAGE_BYTES, _PAGE_BYTES):
        page = content[start : start + _PAGE_BYTES]
        if len(page) <= 4 or zlib.crc32(page[:-4]).to_bytes(4) != page[-4:]:
            raise ArchiveError(f"the archive's {name} is damaged: run `sabot rebuild`")
        records += (page[at : at + RECORD_BYTES] for at in range(0, len(page) - 4, RECORD_BYTES))
    return records


_read_cached = lru_cache(maxsize=512)(_read_pages)


class SortedFile(NamedTuple):
    records: int
    name: str

    @property
    def pages(self) -> int:
        return -(-self.records // PAGE_RECORDS)

    def scan(self, archive: Archive) -> Iterator[bytes]:
        for first in range(0, self.pages, _PAGES_IN_A_SCAN):
            yield from _read_pages(archive, self.name, first, min(_PAGES_IN_A_SCAN, self.pages - first))

    def starting_at(self, archive: Archive, key: bytes) -> Iterator[bytes]:
        pages = range(self._page_of(archive, key), self.pages)
        records = (record for page in pages for record in _read_cached(archive, self.name, page, 1))
        return dropwhile(lambda record: record < key, records)

    def before(self, archive: Archive, key: bytes) -> Iterator[bytes]:
        """The records below `key`, highest first."""
        pages = range(self._page_of(archive, key), -1, -1)
        records = (record for page in pages for record in reversed(_read_cached(archive, self.name, page, 1)))
        return dropwhile(lambda record: record >= key, records)

    def _page_of(self, archive: Archive, key: bytes) -> int:
        """Find the page at which to start looking for `key`, by interpolation search.

        Records begin with a hash, so they are spread evenly. Every third guess bisects, in case they are not.
        """
        (low, low_value), (high, high_value), value = (0, 0), (self.pages, 1 << 64), int.from_bytes(key[:8])
        guesses = 0
        while high - low > 1:
            guesses += 1
            share = (value - low_value) / (high_value - low_value + 1) if guesses % 3 else 0.5
            guess = min(max(low + int(share * (high - low)), low + 1), high - 1)
            page = _read_cached(archive, self.name, guess, 1)
            if key <= page[0]:
                high, high_value = guess, int.from_bytes(page[0][:8])
            elif key <= page[-1]:
                return guess
            else:
                low, low_value = guess, int.from_bytes(page[0][:8])
        return low


class SortedFiles:
    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
        self._operator = operator
        self._key = Keys(operator).archived_bets

    def listed(self) -> list[SortedFile]:
        """Return the files that Redis lists, smallest first."""
        stored = self._store.of(self._operator).hgetall(self._key)
        return sorted(SortedFile(int(records), name.decode()) for name, records in stored.items())

    def between(self, start: bytes, end: bytes, limit: int, reverse: bool = False) -> list[bytes]:
        """Return at most `limit` records, from `start` (inclusive) to `end` (exclusive)."""
        while runs := self.listed():
            try:
                archive = archive_of(self._store)
                each = (
                    run.before(archive, end) if reverse else run.starting_at(archive, start) for run in runs
                )
                merged = heapq.merge(*each, reverse=reverse)
                return list(islice(takewhile(lambda record: start <= record < end, merged), limit))
            except NotInArchive:
                # A merge may have just replaced the file. If the list has changed, search again.
                if runs == self.listed():
                    raise
        return []

    def write(self, records: Iterable[bytes]) -> SortedFile:
        """Write sorted records to a new file and verify it. The caller must then list the file in Redis."""
        archive, count, remaining = archive_of(self._store), 0, iter(records)
        name = f"index/{self._operator}/{secrets.token_hex(16)}.bets"
        with tempfile.TemporaryFile() as file:
            while page := b"".join(islice(remaining, PAGE_RECORDS)):
                file.write(page + zlib.crc32(page).to_bytes(4))
                count += len(page) // RECORD_BYTES
            file.seek(0)
            archive.put(name, file)
        if sum(1 for _ in SortedFile(count, name).scan(archive)) != count:
            raise ArchiveError(f"the archive's {name} is not what was written")
        return SortedFile(count, name)

    def merge(self) -> None:
        archive = archive_of(self._store)
        while len(runs := self.listed()) > 1:
            if not (pair := next(((a, b) for a, b in pairwise(runs) if b.records <= 2 * a.records), None)):
                return
            merged = self.write(heapq.merge(*(run.scan(archive) for run in pair)))
            with self._store.of(self._operator).pipeline() as replacing:
                replacing.watch(self._key)
                if is_current := set(pair) <= set(self.listed()):
                    replacing.multi()
                    replacing.hdel(self._key, *(run.name for run in pair))
                    replacing.hset(self._key, merged.name, merged.records).execute()
            self._store.confirm(self._operator)
            for run in pair if is_current else [merged]:
                archive.delete(run.name)
