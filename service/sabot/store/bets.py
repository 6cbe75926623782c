"""Appends a bet, and finds bets by id or by player."""

from collections.abc import Sequence
from typing import NamedTuple

from sabot.game.payouts import payout_ceiling
from sabot.house.retries import Retry
from sabot.log.lines import Record
from sabot.log.streams import table_stream
from sabot.store.append import Append, Spliced
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.streams import read_each
from sabot.store.tables import Snapshot
from sabot.table.betting import Tally, betting_closed
from sabot.table.events import BetPlaced

HISTORY_CURSOR = r"[0-9]{13}-[0-9]{12,16}:[0-9a-f]{32}"


class StoredBet(NamedTuple):
    table_id: str
    placed: Record
    settled: Record | None


def append_bet(store: Store, seen: Snapshot, bet: BetPlaced, tallies: Sequence[Tally]) -> bytes:
    """Guarded by the round and the account, not by the table's version, so a crowded table never retries."""
    append, table = Append(store, seen.operator, Retry.from_logged(bet.request)), seen.table
    keys = append.keys
    append.expect_incarnation(seen.shoe_incarnation)
    append.expect(keys.table(table.id), "open_round", str(bet.round), betting_closed(bet.round))
    for tally in tallies:
        append.add(keys.tallies(table.id), tally.name, tally.change, tally.most, tally.refusal)
    append.event(table_stream(table.id), bet, pending_change=payout_ceiling(table.live.rules, bet.wagers))
    # No expiry yet: settlement sets it, so that the key outlasts its round.
    append.remember()
    append.write("HSET", keys.bets, bet.bet, Spliced(f"{table.id} ", "seq"))
    append.write("ZADD", keys.history(bet.player_id), "0", Spliced("", "stamp", suffix=f":{bet.bet}"))
    return append.commit()[0]


def index_outcome(append: Append, table_id: str, bet_id: str, placed_seq: int) -> None:
    """Point a bet at the event just added, which ends it."""
    append.write("HSET", append.keys.bets, bet_id, Spliced(f"{table_id} {placed_seq} ", "seq"))


def read_bets(store: Store, operator: str, bet_ids: Sequence[str]) -> list[StoredBet]:
    """Those of the bets that exist, in the order asked."""
    stored = store.redis.hmget(Keys(operator).bets, bet_ids) if bet_ids else []
    found = [entry.decode().split() for entry in stored if entry]
    places = [(table_stream(table_id), int(seq)) for table_id, *seqs in found for seq in seqs]
    records = iter(read_each(store, operator, places))
    return [StoredBet(entry[0], next(records), next(records) if len(entry) > 2 else None) for entry in found]


def read_history(
    store: Store, operator: str, player_id: str, period_ms: tuple[int, int], after: str | None, limit: int
) -> list[tuple[str, str]]:
    """The cursor and id of a player's bets in a half-open period, oldest first."""
    start, end = (f"{min(max(moment, 0), 10**13 - 1):013}" for moment in period_ms)
    found = store.redis.zrangebylex(
        Keys(operator).history(player_id), f"({max(start, after or '')}", f"({end}", 0, limit
    )
    return [(cursor, cursor.rpartition(":")[2]) for cursor in map(bytes.decode, found)]
