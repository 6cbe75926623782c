"""A stream's archived lines. Each segment is an immutable file in the archive, and Redis lists the files."""

import gzip
import io
import zlib
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from sabot.store.backends.folder import Archive, ArchiveError
from sabot.store.connection import Store
from sabot.store.keyspace import Keys


class Segment(NamedTuple):
    first: int
    last: int
    # SHA-256 of the lines, as they are before compression.
    digest: str


def archive_of(store: Store) -> Archive:
    if store.archive is None:
        raise ArchiveError("this history is in the archive, and SABOT_ARCHIVE is not set")
    return store.archive


def read_compressed(archive: Archive, name: str, digest: str | None = None) -> bytes:
    try:
        content = gzip.decompress(archive.get(name))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        content = b""
    if not content or digest not in (None, sha256(content).hexdigest()):
        raise ArchiveError(f"the archive's {name} is damaged")
    return content


def write_compressed(archive: Archive, name: str, content: bytes) -> None:
    """Compress and write a file, then read it back to verify it."""
    archive.put(name, io.BytesIO(gzip.compress(content, 6, mtime=0)))
    read_compressed(archive, name, sha256(content).hexdigest())


@lru_cache(maxsize=16)
def _lines(archive: Archive, name: str, digest: str) -> list[bytes]:
    return read_compressed(archive, name, digest).split(b"\n")[:-1]


def _segment(entries: Any) -> Segment | None:
    for entry_id, fields in entries:
        return Segment(int(fields[b"first"]), int(entry_id.partition(b"-")[0]), fields[b"digest"].decode())
    return None


class Segments:
    def __init__(self, store: Store, operator: str, stream: str) -> None:
        self._store = store
        self._keys = Keys(operator)
        self._stream = stream
        self._key = self._keys.segments(stream)

    def size(self) -> int:
        """How many events are archived."""
        last = _segment(self._store.of(self._keys.operator).xrevrange(self._key, count=1))
        return last.last if last else 0

    def holding(self, seq: int) -> Segment | None:
        return _segment(self._store.of(self._keys.operator).xrange(self._key, seq, count=1))

    def name_of(self, segment: Segment) -> str:
        first, last, digest = segment
        return f"log/{self._keys.operator}/{self._stream}/{first:016}-{last:016}-{digest[:32]}.jsonl.gz"

    def lines(self, segment: Segment) -> list[bytes]:
        return _lines(archive_of(self._store), self.name_of(segment), segment.digest)

    def between(self, segment: Segment, after: int, through: int) -> list[bytes]:
        """The segment's lines after the event `after`, which is in the segment or just before it."""
        return self.lines(segment)[after + 1 - segment.first : through + 1 - segment.first]

    def write(self, first: int, lines: Sequence[bytes]) -> Segment:
        content = b"\n".join(lines) + b"\n"
        segment = Segment(first, first + len(lines) - 1, sha256(content).hexdigest())
        write_compressed(archive_of(self._store), self.name_of(segment), content)
        return segment

    def take_over(self, segment: Segment, nodes: Sequence[str] = ()) -> None:
        """In one transaction, list the segment and delete its lines and the given Merkle nodes from Redis.

        Does nothing unless the segment directly follows the last one that is listed.
        """
        with self._store.of(self._keys.operator).pipeline() as moving:
            moving.watch(self._key)
            if self.size() != segment.first - 1:
                return
            moving.multi()
            moving.xadd(self._key, {"first": segment.first, "digest": segment.digest}, f"{segment.last}-0")
            moving.xtrim(self._keys.stream(self._stream), minid=segment.last + 1, approximate=False)
            if nodes:
                moving.hdel(self._keys.nodes(self._stream), *nodes)
            moving.execute()
