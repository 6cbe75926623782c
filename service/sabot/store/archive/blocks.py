"""Reads archived lines in small blocks, for a reader that follows many streams at once.

Only a few whole segments fit in memory. With more streams than that, every read would decompress a segment again.
"""

from bisect import bisect_left
from functools import lru_cache

from sabot.store.archive.segments import Segment, Segments, _lines, archive_of
from sabot.store.backends.folder import Archive

BLOCK_LINES = 128


def at_of(line: bytes) -> int:
    """A canonical line begins with its `at`."""
    return int(line[len(b'{"at":') : line.index(b",")])


@lru_cache(maxsize=1024)
def _block(archive: Archive, name: str, digest: str, start: int) -> list[bytes]:
    return _lines(archive, name, digest)[start : start + BLOCK_LINES]


@lru_cache(maxsize=4096)
def _block_times(archive: Archive, name: str, digest: str) -> list[int]:
    """The `at` of the segment's first line, and then of each block's last line."""
    lines = _lines(archive, name, digest)
    return list(map(at_of, [lines[0], *lines[BLOCK_LINES - 1 : -1 : BLOCK_LINES], lines[-1]]))


class BlockSegments(Segments):
    def between(self, segment: Segment, after: int, through: int) -> list[bytes]:
        start, end = after + 1 - segment.first, min(through, segment.last) + 1 - segment.first
        file, skipped = self._file(segment), start % BLOCK_LINES
        lines = [line for each in range(start - skipped, end, BLOCK_LINES) for line in _block(*file, each)]
        return lines[skipped : skipped + end - start]

    def size_before(self, at: int, archived: int) -> int:
        """How many of the first `archived` events are earlier than `at`."""
        low, high = 0, archived
        while low < high and (segment := self.holding((low + high) // 2 + 1)):
            first_at, *times = _block_times(*(file := self._file(segment)))
            if times[-1] < at:
                low = segment.last
            elif first_at >= at:
                high = segment.first - 1
            else:
                start = bisect_left(times, at) * BLOCK_LINES
                return segment.first - 1 + start + bisect_left(_block(*file, start), at, key=at_of)
        return low

    def _file(self, segment: Segment) -> tuple[Archive, str, str]:
        return archive_of(self._store), self.name_of(segment), segment.digest
