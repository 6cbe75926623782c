"""Decides whether an operator may play. This is done once for each incarnation, before the first append.

An operator is stopped while it is rebuilding, or frozen because events may have been lost. See `Stop`.
"""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.house.free_play import is_free_play
from sabot.log.streams import HOUSE, table_of
from sabot.store.connection import Store, StoreError
from sabot.store.formats import FENCE, NewerFormat, fenced_for, freeze_reason
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.external_checkpoints import (
    conflict,
    later_of,
    read_external,
    set_aside,
    to_set_aside,
    write_external,
)
from sabot.store.log.streams import Stream, awake_streams
from sabot.store.log.takeover import doubt_after_takeover, forget_earlier_primaries
from sabot.store.notices import notify
from sabot.table.solo import is_own

FIELDS = ("epoch", "admitted", Stop.REBUILDING, Stop.FROZEN)
# The fields of an operator's house that are in no log, and that a rebuild therefore keeps.
UNLOGGED_FIELDS = (
    Stop.FROZEN.encode(),
    Stop.REBUILDING.encode(),
    b"admitted",
    b"admitted_at",
    b"generation",
    b"sealed",
    b"later_epoch",
)

_FENCE = FENCE.encode()
# Keeps the first reason, and a newer version's fence.
_FREEZE = f"""#!lua
if (redis.call('HGET', KEYS[1], 'held') or '{FENCE}') == '{FENCE}' then
  redis.call('HSET', KEYS[1], 'held', ARGV[1])
end"""


def admit(store: Store, operator: str, found: list[bytes | None] | None = None) -> int | None:
    """Raise unless the operator may play. Returns its epoch, or None if there is no such operator.

    `found` is the `FIELDS` of its house, if the caller has just read them.
    """
    epoch, admitted, rebuilding, held = found or store.of(operator).hmget(Keys(operator).house, FIELDS)
    if held is None and epoch:
        store.of(operator).hsetnx(Keys(operator).house, Stop.FROZEN, FENCE)
        return admit(store, operator)
    if held not in (None, _FENCE):
        if newer := fenced_for(held):
            raise Refusal(Code.STORE_UNAVAILABLE, str(NewerFormat(f"operator {operator}", newer)))
        raise stopped(operator, f"{freeze_reason(held)}. See docs/recovery.md")
    if rebuilding:
        raise stopped(operator, rebuilding.decode())
    if epoch is None:
        require_settings(store, operator)
        return None
    if admitted != store.node(operator).incarnation.encode():
        _admit_or_freeze(store, operator)
        return admit(store, operator)
    return int(epoch)


def require_settings(store: Store, operator: str) -> None:
    """Read the stream before the epoch, in case the operator is being created right now."""
    if Stream(store, operator, HOUSE).size() and not store.of(operator).hexists(
        Keys(operator).house, "epoch"
    ):
        raise RebuildNeeded(operator, "the operator's settings")


def stopped(operator: str, reason: str) -> Refusal:
    return Refusal(Code.OPERATOR_FROZEN, f"operator {operator} is frozen: {reason}")


def require_generation(store: Store, operator: str, generation: str | None = None) -> str:
    """Raise if a rebuild is running, or has run since `generation` was read. Returns the present generation."""
    rebuilding, present = store.of(operator).hmget(Keys(operator).house, Stop.REBUILDING, "generation")
    if rebuilding or generation not in (None, present := (present or b"").decode()):
        raise stopped(operator, "its state is being rebuilt from the log")
    return str(present)


def reason_to_freeze(store: Store, operator: str) -> str | None:
    """Return why an operator must be frozen on its present server, or None. This only reads."""
    epoch, admitted = store.of(operator).hmget(Keys(operator).house, "epoch", "admitted")
    if not epoch or is_free_play(operator) or admitted == store.node(operator).incarnation.encode():
        return None
    if admitted and (doubt := doubt_after_takeover(store, operator)):
        return doubt
    if address := _still_plays_at(store, operator, admission(store, operator)):
        return f"it is a copy of the store at {address}, which still runs"
    return conflict(store, operator, int(epoch), read_external(store, operator))


def _admit_or_freeze(store: Store, operator: str) -> None:
    keys, here = Keys(operator), admission(store, operator)
    if reason := reason_to_freeze(store, operator):
        freeze(store, operator, reason)
        return
    admitting = store.of(operator).pipeline().hset(keys.house, mapping=here)
    # After a restart every table must retire its shoes, so each gets a job. These jobs are not urgent, so that idle
    # tables do not delay a payout. A resting own table retires its shoes when it is next used.
    tables, now = list(filter(table_of, awake_streams(store, operator))), store.now_ms(operator)
    for stream in tables:
        admitting.zadd(keys.marks, {stream: now}, lt=True).hincrby(keys.mark_counts, stream)
    admitting.execute()
    forget_earlier_primaries(store, operator)
    if tables:
        notify(store, keys.marks)


def admission(store: Store, operator: str) -> dict[str, str]:
    """Return the fields of the house hash that admit the operator on its present server."""
    return {"admitted": store.incarnation(operator), "admitted_at": store.node(operator).address}


def _still_plays_at(store: Store, operator: str, here: dict[str, str]) -> str | None:
    """Return the operator's previous address, if another primary still has the operator there.

    A server that starts from copied files looks like a restart. The only difference is that the original still
    answers.
    """
    house = Keys(operator).house
    address = (store.of(operator).hget(house, "admitted_at") or b"").decode()
    if address in ("", here["admitted_at"]) or store.topology.fails_over:
        return None
    with suppress(StoreError), (other := store.topology.node_at(address)).redis as redis:
        return address if other.incarnation != here["admitted"] and redis.hexists(house, "epoch") else None
    return None


def freeze(store: Store, operator: str, reason: str) -> None:
    """Freeze the operator until someone runs `sabot promote`."""
    store.of(operator).eval(_FREEZE, 1, Keys(operator).house, reason)


def note_later_epoch(store: Store, operator: str, epoch: int) -> None:
    """Remember that another copy has reached `epoch`. A new archive could not tell a promotion that."""
    store.of(operator).hset(Keys(operator).house, "later_epoch", epoch)


def later_epoch(store: Store, operator: str) -> int:
    return int(store.of(operator).hget(Keys(operator).house, "later_epoch") or 0)


def frozen_for(store: Store, operator: str) -> str | None:
    return freeze_reason(store.of(operator).hget(Keys(operator).house, Stop.FROZEN))


def save_external(
    store: Store, operator: str, latest: dict[str, str], may_write: Callable[[], bool] = lambda: True
) -> bool:
    """Save `latest` as the external checkpoints. If the log does not extend the old ones, freeze the operator.

    Returns False if there is something to save, and `may_write` forbids it.
    """
    if (epoch := admit(store, operator)) is None:
        return True
    external = read_external(store, operator)
    # A resting own table is not in `latest`, and keeps its checkpoint.
    replaced = {
        name: note
        for name, note in external.checkpoints.items()
        if note != latest.get(name, note if is_own(name) else None)
    }
    if reason := conflict(store, operator, epoch, replace(external, checkpoints=replaced)):
        # Do not freeze if this store itself was promoted meanwhile.
        if admit(store, operator) == epoch:
            freeze(store, operator, reason)
        return True
    kept = later_of(external.checkpoints, latest)
    if (epoch, kept) == (external.epoch, external.checkpoints) and not to_set_aside(kept, latest):
        return True
    if is_my_turn := may_write():
        write_external(store, operator, epoch, set_aside(store, operator, epoch, kept, latest))
    return is_my_turn
