"""Finds bets by id or by player."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from sabot.errors import RebuildNeeded
from sabot.log.lines import Record, decode_line, endings_of, event_of
from sabot.log.streams import table_stream
from sabot.store.archive.bet_index import find_cursors, find_entries
from sabot.store.connection import Store
from sabot.store.derived.rounds import Rounds
from sabot.store.keyspace import Keys
from sabot.store.log.streams import read_each
from sabot.table.events import BetPlaced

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


def read_placements(
    store: Store, rounds: Rounds, number: int, ended: Mapping[str, Record]
) -> dict[str, Record]:
    """Find where one round's bets were placed. `ended` has the event that ended each bet.

    For archived bets, reading the round's events is quicker than a search of the index for each.
    """
    stream, wanted = rounds.stream, {bet.encode() for bet in ended}
    entries = store.of(stream.operator).hmget(Keys(stream.operator).bets, list(ended))
    if all(entries):
        seqs = sorted(int(entry.split()[1]) for entry in entries)
        after, through = seqs[0] - 1, seqs[-1]
    else:
        span = rounds.require_span(number)
        after, through = span.opened, span.closed or span.ended or max(each.seq for each in ended.values())
    lines, ending = chain.from_iterable(stream.pages(after, through)), endings_of(BetPlaced)
    # The bet's id is the first text in a line's data.
    records = (
        decode_line(line) for line in lines if line.endswith(ending) and line.split(b'"', 8)[7] in wanted
    )
    found = {event_of(each, BetPlaced).bet: each for each in islice(records, len(wanted))}
    if len(found) < len(wanted):
        raise RebuildNeeded(stream.operator, "part of its index of bets")
    return found


def cursor_range(period_ms: tuple[int, int], after: str | None, newest_first: bool) -> tuple[str, str]:
    """The texts between which a page's cursors lie, for cursors that begin with a time. Both are excluded."""
    start, end = (f"{min(max(moment, 0), 10**13 - 1):013}" for moment in period_ms)
    return (start, min(end, after or end)) if newest_first else (max(start, after or ""), end)


def read_history(
    store: Store,
    operator: str,
    player_id: str,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
    newest_first: bool = False,
) -> list[tuple[str, str]]:
    """The cursor and id of a player's bets in a half-open period."""
    start, end = cursor_range(period_ms, after, newest_first)
    keys, reading = Keys(operator), store.of(operator).pipeline(transaction=False)
    if newest_first:
        reading.zrevrangebylex(keys.history(player_id), f"({end}", f"({start}", 0, limit)
    else:
        reading.zrangebylex(keys.history(player_id), f"({start}", f"({end}", 0, limit)
    found, archived_until, has_files = reading.get(keys.archived_until).exists(keys.archived_bets).execute()
    cursors = set(map(bytes.decode, found))
    if newest_first and len(found) == limit:
        # Redis has filled the page, so only a later bet in the archive can change it.
        start = min(cursors)
    if has_files and (archived_until is None or int(start[:13]) <= int(archived_until)):
        cursors.update(find_cursors(store, operator, player_id, start, end, limit, newest_first))
    return [(cursor, cursor.rpartition(":")[2]) for cursor in sorted(cursors, reverse=newest_first)[:limit]]
