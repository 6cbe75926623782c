"""Notes each API key's last use, and each failed sign-in. Neither can fail a request."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection
from functools import partial
from ipaddress import IPv6Address, ip_address
from typing import Literal, NamedTuple

from sabot.house.free_play import is_free_play
from sabot.store.connection import Store, StoreError
from sabot.store.unlogged.incidents import Incident, Incidents
from sabot.store.unlogged.key_uses import save_key_use

USE_SECONDS = 60
# For each operator and reason. Attempts from further addresses are counted together, without an address.
ADDRESSES_AN_HOUR = 20

_HOUR_MS = 3_600_000
_FLUSH_SECONDS = 1
_MOST_REMEMBERED = 100_000

log = logging.getLogger("sabot.api")

Reason = Literal["unknown_key", "ended_key", "bad_signature"]

_use_due_at: dict[tuple[Store, str, str], float] = {}


def note_use(store: Store, operator: str, key_id: str, client: str) -> None:
    """Write at most once a minute for a key, so that an ordinary request costs Redis nothing more."""
    if (now := time.monotonic()) < _use_due_at.get((store, operator, key_id), 0):
        return
    if len(_use_due_at) >= _MOST_REMEMBERED:
        _use_due_at.clear()
    _use_due_at[store, operator, key_id] = now + USE_SECONDS
    try:
        save_key_use(store, operator, key_id, address_of(client))
    except StoreError as error:
        log.warning("the use of key %s was not noted: %s", key_id, error)


def address_of(client: str) -> str | None:
    """A proxy can pass on any text, even a secret, so keep only an IP address. An IPv6 zone is free text too."""
    try:
        address = ip_address(client.partition("%")[0])
    except ValueError:
        return None
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)


class Attempt(NamedTuple):
    reason: str | None
    address: str | None = None
    key_id: str | None = None

    def within(self, listed: Collection["Attempt"]) -> "Attempt":
        """This attempt if the list has room for it, or else the one that stands for all other addresses."""
        taken = sum(each.reason == self.reason and each != Attempt(self.reason) for each in listed)
        return self if self in listed or taken < ADDRESSES_AN_HOUR else Attempt(self.reason)


class _Failures:
    """Counts failures in memory, and writes them from a thread. So a flood costs an operator one write a second."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[tuple[Store, str], Counter[Attempt]] = {}
        self._is_flushing = False

    def add(self, store: Store, operator: str, attempt: Attempt) -> None:
        with self._lock:
            counts = self._waiting.setdefault((store, operator), Counter())
            counts[attempt.within(counts)] += 1
            if not self._is_flushing:
                threading.Thread(target=self._flush, daemon=True).start()
                self._is_flushing = True

    def _flush(self) -> None:
        while waiting := self._take():
            for (store, operator), counts in waiting.items():
                try:
                    record_failures(store, operator, counts)
                except Exception as error:
                    log.warning(
                        "%d failed sign-ins at %s were not recorded: %s", counts.total(), operator, error
                    )
            time.sleep(_FLUSH_SECONDS)

    def _take(self) -> dict[tuple[Store, str], Counter[Attempt]]:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
            self._is_flushing = bool(waiting)
            return waiting


_failures = _Failures()


def note_failure(store: Store, operator: str, reason: Reason, client: str, key_id: str | None = None) -> None:
    """The operator must exist, or anyone could make Redis keys by inventing names."""
    if not is_free_play(operator):
        _failures.add(store, operator, Attempt(reason, address_of(client), key_id))


def record_failures(store: Store, operator: str, counts: Counter[Attempt]) -> None:
    now = store.topology.holder(operator).now_ms()
    hour = now - now % _HOUR_MS
    Incidents(store, "failed_sign_in", operator).revise(
        (hour, hour + _HOUR_MS), partial(_count_in, counts, now)
    )


def _count_in(counts: Counter[Attempt], now: int, of_this_hour: list[Incident]) -> list[Incident]:
    """Like attempts in one hour are one incident."""
    listed = {Attempt(each.reason, each.address, each.key_id): each for each in of_this_hour}
    changed = {}
    for attempt, count in counts.items():
        attempt = attempt.within(listed)
        incident = listed.setdefault(attempt, Incident("failed_sign_in", now, **attempt._asdict()))
        incident.until, incident.count = max(now, incident.until or 0), (incident.count or 0) + count
        changed[attempt] = incident
    return list(changed.values())
