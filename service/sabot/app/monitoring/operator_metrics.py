"""Measures how far behind an operator's background work is. It reads the log, so it works when no worker runs."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sabot.app.monitoring.witness_metrics import WitnessVitals, witness_vitals
from sabot.event import Value
from sabot.log.checkpoints import SignedCheckpoint
from sabot.store.connection import Store
from sabot.store.derived.rounds import Rounds
from sabot.store.health.vitals import (
    Positions,
    count_troubled_transfers,
    oldest_beyond,
    read_positions,
    stake_changes,
)
from sabot.store.log.external_checkpoints import read_external
from sabot.store.log.streams import Stream, lengths_in_redis
from sabot.table.solo import is_own


class Vitals(Value, frozen=True):
    # The reason why the operator is frozen, if it is.
    frozen: str | None = None
    # During a rebuild the fields below are unknown, and keep their defaults.
    is_rebuilding: bool = False
    # Time since the end of the oldest round that is not fully paid.
    settlement_lag_seconds: float = 0.0
    # Age of the oldest event that no checkpoint covers.
    checkpoint_age_seconds: float = 0.0
    # Stakes that are neither settled nor refunded, including those of open rounds. By currency, in minor units.
    unsettled: dict[str, int] = {}
    # Time since the oldest awaited beacon was due.
    beacon_wait_seconds: float = 0.0
    # How far the log's time is ahead of the server's clock.
    log_ahead_seconds: float = 0.0
    stuck_transfers: int = 0
    failing_transfers: int = 0
    events_in_redis: int = 0
    # The most events that one stream has in Redis.
    longest_in_redis: int = 0
    # How far the actual return is from the expected return, in standard deviations. By table and currency.
    return_drift: dict[tuple[str, str], float] = {}
    witnesses: dict[str, WitnessVitals] = {}


class Counted(NamedTuple):
    """A table's stakes by round and currency, counted up to `seq`."""

    history: tuple[str, int]
    seq: int
    stakes: dict[tuple[int, str], int]


def operator_vitals(
    store: Store, operator: str, witnesses: Iterable[str] = (), counted: dict[str, Counted] | None = None
) -> Vitals:
    """Read an operator's metrics. Raises `StoreError` if its server is down.

    Pass the same `counted` to every call, so that a backlog is read only once.
    """
    found, counted = read_positions(store, operator), {} if counted is None else counted
    if found.is_rebuilding:
        return Vitals(found.frozen, is_rebuilding=True)
    unsettled, before_ends = Counter[str](), {}
    for name, (table, progress, _) in found.tables.items():
        unsettled[table.currency] += 0
        rounds = Rounds(store, operator, table.id)
        if progress.round <= table.round.number and (span := rounds.span(progress.round)):
            counted[name] = _count_on(rounds.stream, found, span.opened, counted.get(name))
            for (_, currency), amount in counted[name].stakes.items():
                unsettled[currency] += amount
            unsettled.subtract({currency: paid.staked for currency, paid in progress.totals.items()})
            if span.ended:
                before_ends[name] = span.ended - 1
        else:
            counted.pop(name, None)
    stuck, failing = count_troubled_transfers(store, operator)
    behind = {name: found.sizes[name] for name in before_ends}
    awaited = filter(None, (each.table.awaited_beacon for each in found.tables.values()))
    return Vitals(
        beacon_wait_seconds=found.age(min((each.due_at for each in awaited), default=None)),
        frozen=found.frozen,
        log_ahead_seconds=found.ahead_ms / 1000,
        settlement_lag_seconds=found.age(oldest_beyond(store, operator, behind, before_ends)),
        checkpoint_age_seconds=found.age(oldest_beyond(store, operator, found.sizes, found.signed)),
        unsettled=dict(sorted(unsettled.items())),
        stuck_transfers=stuck,
        failing_transfers=failing,
        events_in_redis=sum((lengths := lengths_in_redis(store, operator)).values()),
        longest_in_redis=max(lengths.values()),
        # Own tables are too many to label.
        return_drift={
            (table.id, currency): by for table, currency, by in found.drifts() if not table.player_id
        },
        witnesses=witness_vitals(store, operator, found, witnesses),
    )


def external_checkpoint_age(store: Store, operator: str) -> float:
    """Return the age in seconds of the oldest event that no external checkpoint covers. Reads the archive."""
    found, external = read_positions(store, operator), read_external(store, operator).checkpoints
    # An own table that has just woken may have its checkpoint set aside.
    covered = {name: size for name, size in found.signed.items() if is_own(name)}
    covered |= {name: SignedCheckpoint.parse(note).checkpoint.size for name, note in external.items()}
    return found.age(oldest_beyond(store, operator, found.sizes, covered))


def _count_on(stream: Stream, found: Positions, opened: int, before: Counted | None) -> Counted:
    """Add the stakes of new events to an earlier count. `opened` is the `seq` of the first unsettled round."""
    size, first = found.sizes[stream.name], found.tables[stream.name].progress.round
    if before is None or before.history != found.history or not opened <= before.seq <= size:
        before = Counted(found.history, opened, {})
    stakes = Counter({key: amount for key, amount in before.stakes.items() if key[0] >= first})
    for number, currency, amount in stake_changes(stream, before.seq, size):
        stakes[number, currency] += amount
    return Counted(found.history, size, stakes)
