"""Schedules work again whose mark or alarm has been lost, so that the loss only delays the work."""

from sabot.store.connection import Store
from sabot.store.derived.anchors import note_growth
from sabot.store.derived.indexes import ABANDONED_DEBIT_MS
from sabot.store.health.vitals import read_positions
from sabot.store.keyspace import Keys
from sabot.store.log.streams import RESTING_PER_SWEEP
from sabot.store.notices import notify
from sabot.table.solo import LEFT_OPEN_MS


def reschedule(store: Store, operator: str) -> None:
    """Schedule all unfinished work. Scheduled work keeps its time, and workers drop work that is already done."""
    keys, found, redis = (
        Keys(operator),
        read_positions(store, operator, RESTING_PER_SWEEP),
        store.of(operator),
    )
    now, adding = store.now_ms(operator), redis.pipeline(transaction=False)
    for name, size in found.sizes.items():
        is_behind = size > found.signed[name]
        if name in found.tables:
            table, progress, _ = found.tables[name]
            is_behind |= progress.round <= table.rounds_ended or table.round.phase == "closed"
            if table.betting_seconds and (table.round.phase != "over" or table.status == "active"):
                adding.zadd(keys.alarms, {table.id: now}, nx=True)
            elif table.player_id and table.open_round:
                adding.zadd(keys.alarms, {table.id: now + LEFT_OPEN_MS}, nx=True)
        if is_behind:
            adding.zadd(keys.marks, {name: now}, nx=True)
    for bet, state in redis.hscan_iter(keys.debit_states, count=1000):
        if state != b"placed":
            adding.zadd(keys.debits_due, {bet: now + ABANDONED_DEBIT_MS * (state == b"requested")}, nx=True)
    if any(adding.execute()):
        notify(store, keys.house)
    note_growth(store, operator, found.sizes)
