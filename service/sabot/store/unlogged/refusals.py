"""Bets that were refused. They are evidence for a complaint, but no part of the signed log."""

from collections.abc import Sequence

import msgspec

from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.table.betting import RefusedBet

MAX_KEPT = 100_000
# A page for one player scans at most this many entries, so the page may be short.
MAX_SCANNED = 10_000
CURSOR = r"[0-9]{1,16}-[0-9]{1,9}"


def keep_refusals(store: Store, operator: str, refused: Sequence[RefusedBet]) -> None:
    adding = store.of(operator).pipeline(transaction=False)
    for each in refused:
        adding.xadd(Keys(operator).refusals, {"bet": msgspec.json.encode(each)}, maxlen=MAX_KEPT)
    adding.execute()


def read_refusals(
    store: Store,
    operator: str,
    player_id: str | None,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
) -> tuple[list[RefusedBet], str | None]:
    start, end = (max(moment, 0) for moment in period_ms)
    count, found = MAX_SCANNED if player_id else limit + 1, list[RefusedBet]()
    if not end:
        return [], None
    entries = store.of(operator).xrange(
        Keys(operator).refusals, f"({after}" if after else start, end - 1, count
    )
    for entry_id, fields in entries:
        if len(found) == limit:
            return found, after
        after, refused = entry_id.decode(), msgspec.json.decode(fields[b"bet"], type=RefusedBet)
        refused.at = int(entry_id.partition(b"-")[0])
        if player_id in (None, refused.player_id) and refused.at >= start:
            found.append(refused)
    return found, after if len(entries) == count else None
