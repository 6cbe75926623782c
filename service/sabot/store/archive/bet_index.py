"""Finds archived bets in the log, by bet id or by player.

This index replaces the Redis keys `bets` and `history` for archived bets. A rebuild writes it again.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256

from sabot.errors import RebuildNeeded
from sabot.store.archive.sorted_files import SortedFiles
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

_BY_ID, _BY_PLAYER = b"b", b"p"
_MOST = (1 << 48) - 1


def _hash(text: str, length: int) -> bytes:
    return sha256(text.encode()).digest()[:length]


def _moment(cursor: str) -> bytes:
    """Encode a history cursor, or only its leading time, as bytes that sort in the same order as the text."""
    stamp, _, bet_id = cursor.partition(":")
    numbers = (min(int(part), _MOST).to_bytes(6) for part in stamp.split("-"))
    return b"".join(numbers) + bytes.fromhex(bet_id)


def records_of(bet_id: str, entry: bytes, player_id: str, cursor: str) -> Iterator[bytes]:
    table_id, placed, ended = entry.decode().split()
    yield (
        bytes.fromhex(bet_id) + _hash(table_id, 8) + int(placed).to_bytes(8) + int(ended).to_bytes(8) + _BY_ID
    )
    yield _hash(player_id, 12) + _moment(cursor) + _BY_PLAYER


@lru_cache(maxsize=256)
def _tables_by_hash(store: Store, operator: str) -> dict[bytes, bytes]:
    """What this process has learnt so far. A table's id never changes, and an operator can have very many."""
    return {}


def find_entries(store: Store, operator: str, bet_ids: Sequence[str]) -> dict[str, bytes]:
    """Return the entry of each archived bet, in the format of the Redis hash `bets`."""
    runs, keys = SortedFiles(store, operator), map(bytes.fromhex, bet_ids)
    found = [
        each for key in keys for each in runs.between(key, key + b"\xff" * 25, 1) if each.endswith(_BY_ID)
    ]
    by_hash = _tables_by_hash(store, operator)
    if any(each[16:24] not in by_hash for each in found):
        lists = Keys(operator).tables, Keys(operator).own_tables
        shared, own = (store.of(operator).zrange(each, 0, -1) for each in lists)
        tables = (*shared, *(stream.partition(b"/")[2] for stream in own))
        by_hash |= {_hash(table_id.decode(), 8): table_id for table_id in tables}
    if any(each[16:24] not in by_hash for each in found):
        raise RebuildNeeded(operator, "part of its list of tables")
    return {
        each[:16].hex(): b"%s %d %d"
        % (by_hash[each[16:24]], int.from_bytes(each[24:32]), int.from_bytes(each[32:40]))
        for each in found
    }


def find_cursors(
    store: Store, operator: str, player_id: str, after: str, before: str, limit: int, newest_first: bool
) -> list[str]:
    player = _hash(player_id, 12)
    start = player + _moment(after) + (b"\xff" if ":" in after else b"")
    return [
        f"{int.from_bytes(each[12:18]):013}-{int.from_bytes(each[18:24]):012}:{each[24:40].hex()}"
        for each in SortedFiles(store, operator).between(start, player + _moment(before), limit, newest_first)
    ]
