"""Deals a beacon table's closed round when its beacon is available. Until then, records why the round waits."""

import threading
from contextlib import suppress
from functools import lru_cache

from sabot.app.service import Service
from sabot.app.tables.commands import do_duties
from sabot.game.beacon import Chain
from sabot.remote.relays import NoBeacon, fetch_beacon
from sabot.store.derived.tables import Snapshot, note_wait
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit

# Relays usually need a moment to publish a beacon, so do not report it as late before this.
_GRACE_MS = 1500


class _Fetch:
    """One beacon's download. Many tables wait for the same beacon, and only one asks the relays at a time."""

    def __init__(self) -> None:
        self._asking = threading.Lock()
        self._outcome: str | NoBeacon = NoBeacon()

    def signature(self, relays: tuple[str, ...], chain: Chain, beacon_round: int) -> str:
        before = self._outcome
        with self._asking:
            if isinstance(before, NoBeacon) and self._outcome is before:
                try:
                    self._outcome = fetch_beacon(relays, chain, beacon_round)
                except NoBeacon as failure:
                    self._outcome = failure
            if isinstance(self._outcome, NoBeacon):
                raise NoBeacon(str(self._outcome))
            return self._outcome


@lru_cache(maxsize=1000)
def _fetch_of(_chain: Chain, _beacon_round: int) -> _Fetch:
    return _Fetch()


def is_beacon_due(seen: Snapshot) -> bool:
    awaited = seen.table.awaited_beacon
    return awaited is not None and seen.now >= awaited.due_at


def deal_with_beacon(service: Service, seen: Snapshot) -> str | None:
    """Deal the round if its beacon is available. Returns the reason for waiting, if that reason is new."""
    if not (is_beacon_due(seen) and (awaited := seen.table.awaited_beacon)):
        return None
    admit(service.store, seen.operator)
    try:
        fetch = _fetch_of(awaited.chain, awaited.round)
        signature = fetch.signature(service.settings.beacon_relays, awaited.chain, awaited.round)
    except NoBeacon as failure:
        reason = f"Beacon {awaited.round} is late: {failure}"
        if reason == seen.waiting_for or seen.now < awaited.due_at + _GRACE_MS:
            return None
        with suppress(Conflict):
            note_wait(service.store, seen, reason)
        return reason
    do_duties(service, seen.operator, seen.table.id, {awaited.round: signature})
    return None
