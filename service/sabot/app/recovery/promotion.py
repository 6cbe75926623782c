"""Lets a frozen operator play again, under a new epoch."""

from contextlib import suppress
from typing import NamedTuple

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.recovery.rebuild import rebuild
from sabot.app.service import Service
from sabot.errors import Refusal, Unusable
from sabot.house.events import LogResumed
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.streams import ANCHORS
from sabot.store.connection import Store
from sabot.store.derived.outbox import Outbox, WalletTransfer
from sabot.store.health.inspection import missing_index_files
from sabot.store.log import freeze
from sabot.store.log.append import Conflict
from sabot.store.log.external_checkpoints import (
    extends,
    later_of,
    latest_checkpoints,
    read_external,
    read_set_aside,
    write_external,
)
from sabot.store.log.streams import sizes_at_one_instant
from sabot.store.recovery.resuming import append_resumption
from sabot.store.registry import list_operators
from sabot.store.unlogged.deployment import read_epoch


class Loss(NamedTuple):
    stream: str
    events_here: int
    events_signed: int


class Promotion(NamedTuple):
    operator: str
    epoch: int
    cause: str
    last_event_at: int
    # Only the losses that a checkpoint proves. Events after the checkpoint may have been lost too.
    losses: list[Loss]
    transfers: list[WalletTransfer]


def frozen_operators(store: Store, only: str | None = None) -> dict[str, str]:
    """Return each frozen operator with the reason why it is frozen. With `only`, no other needs to be reachable."""
    operators = [each for each in list_operators(store) if only in (None, each)]
    for operator in operators:
        with suppress(Refusal):
            freeze.admit(store, operator)
    return {operator: reason for operator in operators if (reason := freeze.frozen_for(store, operator))}


def promote(service: Service, operator: str, cause: str, wanted_epoch: int | None = None) -> Promotion:
    store, outside = service.store, read_external(service.store, operator)
    own_epoch = read_epoch(store, operator) or 0
    last_epoch = max(own_epoch, outside.epoch, freeze.later_epoch(store, operator))
    if last_epoch > own_epoch and not wanted_epoch:
        raise Unusable(
            f"operator {operator} is in epoch {own_epoch} here, but a copy went on in epoch {last_epoch}. To"
            f" freeze that copy and give up its play, pass --epoch {last_epoch + 1}"
        )
    if (epoch := wanted_epoch or last_epoch + 1) <= last_epoch:
        raise Unusable(f"operator {operator} has already reached epoch {last_epoch}")
    if missing_index_files(store, operator):
        # A store that lost recent writes may list index files that have since been merged into other files.
        list(rebuild(service.settings, operator))
    generation = freeze.require_generation(store, operator)
    at, sizes, _ = sizes_at_one_instant(store, operator)
    saved = later_of(read_set_aside(store, operator), outside.checkpoints)
    lost = {name: note for name, note in saved.items() if not extends(store, operator, note)}
    known = later_of(saved, latest_checkpoints(store, operator, list(sizes))) | lost
    if ANCHORS in lost:
        # The store may be from before the first anchor. The loss must be declared all the same.
        sizes.setdefault(ANCHORS, 0)
    transfers = list(Outbox(store, operator).unfinished())
    # Claim the epoch in the archive first, so that no other copy of the store takes the same epoch.
    write_external(store, operator, epoch, known)
    events = {name: LogResumed(epoch, cause, known.get(name), name in lost) for name in sizes}
    try:
        append_resumption(store, operator, generation, events, [each.debit.bet for each in transfers])
    except Conflict:
        raise Unusable(f"operator {operator} has been promoted by another process") from None
    for name in sizes:
        sign_checkpoint(service, operator, name)
    write_external(store, operator, epoch, latest_checkpoints(store, operator, list(sizes)))
    losses = [
        Loss(name, sizes.get(name, 0), SignedCheckpoint.parse(note).checkpoint.size)
        for name, note in sorted(lost.items())
    ]
    return Promotion(operator, epoch, cause, at, losses, transfers)
