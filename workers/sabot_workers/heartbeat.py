"""Finds outages, by looking at each primary every few seconds.

An outage is recorded when it is over, from the last time that all was seen to be well. What cannot be written yet
waits in memory. What happened while no worker ran is told from the beat that the last worker left in Redis.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sabot.app.monitoring.incidents import report
from sabot.house.events import LEAST_STEP_MS
from sabot.store.connection import Store, StoreError
from sabot.store.health.vitals import server_vitals
from sabot.store.keyspace import SYSTEM
from sabot.store.node import Node
from sabot.store.unlogged.heartbeat import Beat, swap_beat
from sabot.store.unlogged.incidents import Incident
from sabot_workers.failures import log

BEAT_SECONDS = 5
SILENCE_MS = 30_000

_MOST_WAITING = 1000


class _Reading(NamedTuple):
    incarnation: str
    at: int
    # The server told its time between these two times of the worker's steady clock.
    asked_ms: int
    answered_ms: int


@dataclass
class _Watched:
    latest: _Reading | None = None
    # Set during an outage: when it began by the steady clock, and why.
    trouble: tuple[int, str] | None = None


class Heartbeat:
    def __init__(self, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self._store, self._clock = store, clock
        self._servers: dict[Node, _Watched] = {}
        self._waiting = deque[Incident](maxlen=_MOST_WAITING)
        self._rested_at: int | None = None
        # Whether this worker has been running since its own last beat.
        self._has_beaten = False

    def beat(self) -> None:
        if self._rested_at is not None and self._steady_ms() - self._rested_at > SILENCE_MS:
            # The process was paused.
            self._has_beaten = False
        try:
            self._look_at_servers()
            self._leave_beat()
            while self._waiting:
                report(self._store, self._waiting[0])
                self._waiting.popleft()
        finally:
            self._rested_at = self._steady_ms()

    def _steady_ms(self) -> int:
        return int(self._clock() * 1000)

    def _look_at_servers(self) -> None:
        primaries = list(self._servers)
        with suppress(StoreError):
            primaries = self._store.topology.primaries()
        for node in dict.fromkeys([*self._servers, *primaries]):
            watched = self._servers.setdefault(node, _Watched())
            self._look_at(node, watched, node in primaries)
            if node not in primaries:
                # A replica has taken over, which ends this server's outage.
                self._end_outage(node, watched)
                del self._servers[node]

    def _look_at(self, node: Node, watched: _Watched, is_primary: bool) -> None:
        before, asked_ms = watched.latest, self._steady_ms()
        try:
            at, answered_ms = node.now_ms(), self._steady_ms()
            reason = self._trouble_of(node) if is_primary else None
            watched.latest = _Reading(node.incarnation, at, asked_ms, answered_ms)
        except StoreError:
            reason = "unreachable"
        if before and watched.latest and watched.latest.incarnation != before.incarnation:
            watched.trouble = watched.trouble[0] if watched.trouble else before.asked_ms, "restarted"
        if not reason:
            self._end_outage(node, watched)
        elif not watched.trouble:
            watched.trouble = before.asked_ms if before else asked_ms, reason

    def _trouble_of(self, node: Node) -> str | None:
        """Why a primary that answers can take no bets."""
        vitals = server_vitals(node)
        if vitals.replicas < self._store.replicas:
            return "replicas_missing"
        return "memory_full" if 0 < vitals.max_bytes <= vitals.used_bytes else None

    def _end_outage(self, node: Node, watched: _Watched) -> None:
        if watched.trouble:
            (began_ms, reason), now_ms = watched.trouble, self._steady_ms()
            # Count on the steady clock, because the server may be gone, or its clock may have changed.
            told = watched.latest or _Reading("", int(time.time() * 1000), now_ms, now_ms)
            at, until = told.at + began_ms - told.answered_ms, told.at + now_ms - told.asked_ms
            self._note(Incident("store_outage", at, until, reason, server=node.address))
            watched.trouble = None

    def _leave_beat(self) -> None:
        running = {node.address: it.latest.incarnation for node, it in self._servers.items() if it.latest}
        before, now = swap_beat(self._store, running)
        if before and not self._has_beaten:
            self._account_for_absence(before, now, running)
        self._has_beaten = True

    def _account_for_absence(self, before: Beat, now: int, running: dict[str, str]) -> None:
        if now - before.at > SILENCE_MS:
            self._note(Incident("workers_outage", before.at, now))
        if before.at - now >= LEAST_STEP_MS:
            server = self._store.topology.holder(SYSTEM).address
            self._note(Incident("clock_change", now, step_ms=now - before.at, server=server))
        for address, incarnation in before.incarnations.items():
            if running.get(address, incarnation) != incarnation:
                self._note(Incident("store_outage", min(before.at, now), now, "restarted", server=address))

    def _note(self, incident: Incident) -> None:
        log.warning("incident: %s at %s", incident.kind, incident.server or "this deployment")
        self._waiting.append(incident)
