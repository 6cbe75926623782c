"""Moves what is derived from a table's finished rounds out of Redis: landmarks, projections and bet indexes."""

from collections import defaultdict

from sabot.errors import RebuildNeeded
from sabot.log.streams import table_of
from sabot.store.archive.bet_index import records_of
from sabot.store.archive.round_index import PROJECTION, ROUND_LANDMARKS, SHOE_LANDMARKS, RoundIndex
from sabot.store.archive.sorted_files import SortedFiles
from sabot.store.connection import Store
from sabot.store.derived.bets import stamp_of
from sabot.store.derived.rounds import Rounds
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.streams import stream_names
from sabot.table.events import BetPlaced


def move_indexes(store: Store, operator: str, table_id: str, through: int, rebuilding: bool = False) -> None:
    """Move the indexes of the rounds that were settled at or before the event `through` to the archive.

    Raises a `StoreError` if another process moves them first, or if a rebuild begins.
    """
    keys, archived, redis = Keys(operator), RoundIndex(store, operator, table_id), store.of(operator)
    rounds, landmarks = Rounds(store, operator, table_id), keys.landmarks(table_id)
    with redis.pipeline() as moving:
        moving.watch(keys.house, keys.archived("rounds", table_id))
        # A late payout changes its bet's entry and its round's projection, so both stay until it is made.
        if redis.exists(keys.unpaid(table_id)) or (
            not rebuilding and redis.hexists(keys.house, Stop.REBUILDING)
        ):
            return
        first_round = end = archived.last("rounds") + 1
        while 0 < int(redis.hget(landmarks, f"settled:{end}") or 0) <= through:
            end += 1
        numbers = list(range(first_round, end))
        if not numbers:
            return
        shoes = range(archived.last("shoes") + 1, rounds.read(numbers[-1:])[0].opened.shoe)
        names = [f"{kind}:{number}" for number in numbers for kind in ROUND_LANDMARKS]
        names += [f"{kind}:{shoe}" for shoe in shoes for kind in SHOE_LANDMARKS]
        values = dict(zip(names, redis.hmget(landmarks, names), strict=True))
        for number, projection in zip(numbers, redis.hmget(keys.rounds(table_id), numbers), strict=True):
            values[f"{PROJECTION}:{number}"] = projection
        needed = (f"{kind}:{number}" for number in numbers for kind in ("opened", "ended", PROJECTION))
        if lost := next((name for name in needed if not values[name]), None):
            raise RebuildNeeded(operator, f"the position of {lost} at table {table_id}")
        file = archived.write({name: value.decode() for name, value in values.items() if value})
        first, last = int(values[f"opened:{numbers[0]}"]), int(values[f"ended:{numbers[-1]}"])
        bets = {
            each.event.bet: (each.event.player_id, f"{stamp_of(each)}:{each.event.bet}")
            for each in rounds.stream.records(first, last)
            if isinstance(each.event, BetPlaced)
        }
        # Without a stored time, nothing is known of the bets in earlier files.
        moving.watch(keys.archived_until)
        until = redis.get(keys.archived_until) or (
            redis.exists(keys.archived_bets) and store.now_ms(operator)
        )
        moving.multi()
        moving.set(keys.archived_until, max(int(until), rounds.stream.record(last).at))
        moving.zadd(keys.archived("rounds", table_id), {file: numbers[-1]})
        if shoes:
            moving.zadd(keys.archived("shoes", table_id), {file: shoes[-1]})
        moving.hdel(landmarks, *names).hdel(keys.rounds(table_id), *numbers)
        if bets:
            records, cursors = list[bytes](), defaultdict[str, list[str]](list)
            for (bet_id, (player_id, cursor)), entry in zip(
                bets.items(), redis.hmget(keys.bets, list(bets)), strict=True
            ):
                if entry is None or len(entry.split()) < 3:
                    raise RebuildNeeded(operator, f"the outcome of bet {bet_id}")
                records += records_of(bet_id, entry, player_id, cursor)
                cursors[player_id].append(cursor)
            run = SortedFiles(store, operator).write(sorted(records))
            moving.hset(keys.archived_bets, run.name, run.records).hdel(keys.bets, *bets)
            for player_id, moved in cursors.items():
                moving.zrem(keys.history(player_id), *moved)
        moving.execute()
    SortedFiles(store, operator).merge()


def index_files(store: Store, operator: str) -> list[str]:
    tables = filter(None, map(table_of, stream_names(store, operator)))
    files = [name for table_id in tables for name in RoundIndex(store, operator, table_id).files()]
    return files + [run.name for run in SortedFiles(store, operator).listed()]
