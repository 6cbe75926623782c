"""Finds bets by id or by player."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sabot.errors import RebuildNeeded
from sabot.log.lines import Record
from sabot.log.streams import table_stream
from sabot.store.archive.bet_index import find_cursors, find_entries
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.streams import read_each

HISTORY_CURSOR = r"[0-9]{13}-[0-9]{12,16}:[0-9a-f]{32}"


def stamp_of(record: Record) -> str:
    """Return the first part of a bet's history cursor. It must match `stamp` in append.lua."""
    return f"{record.at:013}-{record.ledger.entry if record.ledger else 0:012}"


class StoredBet(NamedTuple):
    table_id: str
    placed: Record
    # Its settlement or cancellation.
    ended: Record | None


def read_bets(store: Store, operator: str, bet_ids: Sequence[str]) -> list[StoredBet]:
    """Return the bets in the order of `bet_ids`, and leave out those that do not exist."""
    stored = store.of(operator).hmget(Keys(operator).bets, bet_ids) if bet_ids else []
    entries = dict(zip(bet_ids, stored, strict=True))
    missing = [each for each in bet_ids if not entries[each] and re.fullmatch("[0-9a-f]{32}", each)]
    entries |= find_entries(store, operator, missing)
    found = [entries[bet_id].decode().split() for bet_id in bet_ids if entries[bet_id]]
    places = [(table_stream(table_id), int(seq)) for table_id, *seqs in found for seq in seqs]
    records = iter(read_each(store, operator, places))
    return [StoredBet(entry[0], next(records), next(records) if len(entry) > 2 else None) for entry in found]


def require_bets(store: Store, operator: str, bet_ids: Sequence[str]) -> list[StoredBet]:
    """Read bets that are known to exist. Raises `RebuildNeeded` if one is not in the index."""
    if len(found := read_bets(store, operator, bet_ids)) != len(bet_ids):
        raise RebuildNeeded(operator, "part of its index of bets")
    return found


def read_history(
    store: Store, operator: str, player_id: str, period_ms: tuple[int, int], after: str | None, limit: int
) -> list[tuple[str, str]]:
    """The cursor and id of a player's bets in a half-open period, oldest first."""
    start, end = (f"{min(max(moment, 0), 10**13 - 1):013}" for moment in period_ms)
    start = max(start, after or "")
    keys, reading = Keys(operator), store.of(operator).pipeline(transaction=False)
    reading.zrangebylex(keys.history(player_id), f"({start}", f"({end}", 0, limit)
    found, archived_until, has_files = reading.get(keys.archived_until).exists(keys.archived_bets).execute()
    cursors = set(map(bytes.decode, found))
    if has_files and (archived_until is None or int(start[:13]) <= int(archived_until)):
        cursors.update(find_cursors(store, operator, player_id, start, end, limit))
    return [(cursor, cursor.rpartition(":")[2]) for cursor in sorted(cursors)[:limit]]
