"""Sends the checkpoint of `anchors` to a witness, and logs its cosignature."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.service import Service
from sabot.log.proofs import prove_consistency
from sabot.log.streams import ANCHORS
from sabot.remote.witnesses import NotCosigned, add_checkpoint
from sabot.store.derived import anchors
from sabot.store.log.append import Conflict
from sabot.store.log.merkle import StoredTree
from sabot.store.unlogged.witnesses import Place, append_cosignature, read_places, save_place

FIRST_RETRY_MS = 500
MAX_RETRY_MS = 4000


def schedule_lagging(service: Service, operator: str) -> None:
    """Schedule a call to each witness that lacks an anchor, such as one that has just been added."""
    store = service.store
    if seen := anchors.read_anchoring(store, operator):
        for label, place in read_places(store, operator, list(service.settings.witnesses)).items():
            if place.size_in(seen.epoch) < (seen.latest or 0):
                anchors.schedule(store, operator, label)


def cosign(service: Service, operator: str, label: str) -> str | None:
    """Bring one witness up to date, or schedule a retry. Returns what went wrong, if that is new."""
    store, seen = service.store, anchors.read_anchoring(service.store, operator)
    place = read_places(store, operator, [label])[label]
    # A logged cosignature needs no cosignature itself, or an idle operator would never rest.
    if seen and label in service.settings.witnesses and place.size_in(seen.epoch) < (seen.latest or 0):
        try:
            with suppress(Conflict):
                _submit(service, seen, label, place)
        except NotCosigned as error:
            failed = replace(place, failures=place.failures + 1, trouble=error.trouble, detail=str(error))
            save_place(store, operator, label, failed)
            wait_ms = min(FIRST_RETRY_MS << min(place.failures, 10), MAX_RETRY_MS)
            anchors.postpone(store, operator, label, wait_ms)
            return failed.detail if failed.trouble != place.trouble else None
    anchors.unschedule(store, operator, label)
    # Look again only now, so that an anchor that came during the call is not missed.
    schedule_lagging(service, operator)
    return None


def _submit(service: Service, seen: anchors.Anchoring, label: str, place: Place) -> None:
    store, operator = service.store, seen.operator
    size, note = sign_checkpoint(service, operator, ANCHORS)
    prove = partial(prove_consistency, StoredTree(store, operator, ANCHORS).subtree, size=size)
    expected = min(place.size_in(seen.epoch), size)
    cosignature, held = add_checkpoint(service.settings.witnesses[label], note, expected, prove)
    now = store.now_ms(operator)
    forgot_at = now if held < expected else place.forgot_at
    reached = Place(seen.epoch, size, forgot_at=forgot_at, ahead_ms=cosignature.at - now)
    append_cosignature(store, seen, label, note + cosignature.line.line, reached)
