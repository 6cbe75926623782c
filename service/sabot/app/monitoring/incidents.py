"""Records the deployment's incidents once each, and lists them together with an operator's own."""

from typing import NamedTuple

from sabot.app.service import Caller, Service
from sabot.store.connection import Store, StoreError
from sabot.store.unlogged.incidents import KINDS, Incident, Incidents, Kind

# Every worker reports what it sees. Their reports of one incident are at most this far apart.
_ECHO_MS = 60_000
_SAME_STEP_MS = 1000


class Page(NamedTuple):
    incidents: list[Incident]
    next: str | None
    # The deployment's incidents could not be read.
    incomplete: bool


def report(store: Store, incident: Incident) -> None:
    """Record an incident of the deployment, unless another process already has."""
    around = incident.at - _ECHO_MS, (incident.until or incident.at) + _ECHO_MS
    Incidents(store, incident.kind).revise(
        around, lambda found: [] if any(_is_same(incident, each) for each in found) else [incident]
    )


def _is_same(one: Incident, other: Incident) -> bool:
    if one.server != other.server:
        return False
    if one.until and other.until:
        return one.at < other.until and other.at < one.until
    if one.step_ms and other.step_ms:
        return abs(one.step_ms - other.step_ms) < _SAME_STEP_MS
    return (one.process, one.digest, one.expected) == (other.process, other.digest, other.expected)


def list_incidents(
    service: Service, caller: Caller, kind: Kind | None, period_ms: tuple[int, int], after: str, limit: int
) -> Page:
    found, is_incomplete = list[Incident](), False
    for each in [kind] if kind else KINDS:
        try:
            found += Incidents(service.store, each, caller.operator).newest(limit + 1, period_ms, after)
        except StoreError:
            if each == "failed_sign_in":
                raise
            # On a Cluster the other kinds are on one server, which need not be the operator's.
            is_incomplete = True
            break
    found.sort(key=lambda it: it.id, reverse=True)
    return Page(found[:limit], found[limit - 1].id if len(found) > limit else None, is_incomplete)
