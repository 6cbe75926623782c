"""Anchors the streams that have grown. Any number of workers may do this at once."""

from contextlib import suppress

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.service import Service
from sabot.errors import RebuildNeeded
from sabot.house.anchors import Head
from sabot.house.free_play import is_free_play
from sabot.log.checkpoints import SignedCheckpoint
from sabot.store.derived import anchors
from sabot.store.log.append import Conflict
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import sizes_at_one_instant


def begin_anchoring(service: Service, operator: str) -> None:
    """If there are witnesses and the operator is not anchored yet, schedule an anchor of all its history."""
    store = service.store
    if not service.settings.witnesses or is_free_play(operator) or anchors.is_anchored(store, operator):
        return
    # A lost key must not fail the caller's other work. `sabot doctor` and the witnesses' lag report it.
    with suppress(Conflict, RebuildNeeded):
        if (seen := anchors.read_anchoring(store, operator)) and seen.latest is None:
            anchors.turn_on(store, seen)
            anchors.note_growth(store, operator, sizes_at_one_instant(store, operator)[1])


def anchor(service: Service, operator: str) -> None:
    """Append the size and root of every stream that has grown, as they were at one instant."""
    store = service.store
    while (seen := anchors.read_anchoring(store, operator)) and seen.latest is not None:
        noted, grown = anchors.read_growth(store, operator)
        if not noted:
            anchors.rest(store, operator)
            return
        store.confirm(operator)
        heads = {stream: _head(service, operator, stream, noted[stream]) for stream in grown}
        # After a conflict, look again: the other worker's anchor may be of an earlier instant.
        with suppress(Conflict):
            anchors.append_anchor(store, seen, noted, heads, service.settings.witnesses)
            return
    anchors.unschedule(store, operator, anchors.ANCHOR)


def _head(service: Service, operator: str, stream: str, size: int) -> Head:
    signed, note = sign_checkpoint(service, operator, stream)
    if signed == size:
        return Head(size, SignedCheckpoint.parse(note).checkpoint.root.hex())
    return Head(size, StoredTree(service.store, operator, stream).root(size).hex())
