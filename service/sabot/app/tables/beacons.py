"""Deals a beacon table's closed round when its beacon is available. Until then, records why the round waits."""

import threading
import time
from contextlib import suppress
from functools import lru_cache

from sabot.app.service import Service
from sabot.app.tables.commands import do_duties
from sabot.errors import Code, Refusal
from sabot.game.beacon import Chain
from sabot.remote.relays import NoBeacon, fetch_beacon
from sabot.store.derived.tables import Snapshot, note_wait
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit

# Relays usually need a moment to publish a beacon, so do not report it as late before this.
_GRACE_MS = 1500
# How much longer than usual a round may be expected to wait for its beacon, and still open.
_MOST_AHEAD_MS = 60_000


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


def require_beacon_unknown(seen: Snapshot, code: Code = Code.BETTING_CLOSED) -> None:
    """Refuse if the open round's beacon is due by this host's clock, in case the store's clock is behind."""
    if seen.table.open_round and (chain := seen.table.live.rules.beacon):
        due_at = chain.due_at(chain.round_for(seen.table.round.closes_at or 0))
        if time.time() * 1000 >= due_at:
            raise Refusal(code, f"betting on round {seen.table.open_round} has closed", "round")


def would_wait_for_the_clock(service: Service, seen: Snapshot) -> bool:
    """Whether the log is so far ahead of the true time that a new round would hold its stakes until a far beacon."""
    rules = seen.table.live.rules if seen.table.live_shoe else seen.table.rules
    too_early = seen.now - _MOST_AHEAD_MS
    return bool(
        rules.beacon
        and time.time() * 1000 < too_early
        and service.store.node(seen.operator).now_ms() < too_early
    )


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
