"""Decides bets and appends them. A bet is decided again if the state that it was decided on has changed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sabot.app.bets.group_commit import GroupCommit
from sabot.app.contention import attempts
from sabot.app.service import Caller, Service
from sabot.app.tables.beacons import require_beacon_unknown
from sabot.app.tables.commands import load_for_betting, too_busy
from sabot.errors import Refusal
from sabot.house.idempotency import Idempotency
from sabot.house.wallet import DebitRequested
from sabot.log.lines import Record
from sabot.store.connection import Pin, Store
from sabot.store.derived.house import read_protections
from sabot.store.derived.placements import Placement, append_placements
from sabot.store.derived.tables import Snapshot
from sabot.store.log.append import Conflict
from sabot.table.betting import Acceptance, accept_bet
from sabot.table.events import BetPlaced
from sabot.table.protection import UNPROTECTED, Protection

_MOST_CACHED = 100_000


class Intent(NamedTuple):
    bet: BetPlaced
    idempotency: Idempotency
    # Only for the first step of a remote wallet's bet: the debit to log, or the reason to refuse the bet.
    debit: DebitRequested | None = None
    refusal: Refusal | None = None


class Placed(NamedTuple):
    opened_line: bytes
    record: Record


Outcome = Placed | Exception
_Appended = tuple[Record | Exception, Pin | None]


class _Cache:
    """The tables and protections that this process last read, and the groups in which threads share an append."""

    def __init__(self) -> None:
        self.tables: dict[tuple[str, str], Snapshot] = {}
        self.protections: dict[tuple[str, str], Protection] = {}
        self.groups: dict[tuple[str, bool], GroupCommit[Placement, _Appended]] = {}


_caches = WeakKeyDictionary[Store, _Cache]()


def _cache_of(store: Store) -> _Cache:
    if (cache := _caches.get(store)) is None or len(cache.tables) + len(cache.protections) > _MOST_CACHED:
        cache = _caches[store] = _Cache()
    return cache


def recent_table(service: Service, operator: str, table_id: str, number: int | None) -> Snapshot:
    """Return the cached table if it has reached round `number`. Otherwise read the table from the store."""
    tables = _cache_of(service.store).tables
    seen = tables.get((operator, table_id))
    if seen is None or number is None or seen.table.round.number < number:
        seen = tables[operator, table_id] = load_for_betting(service, operator, table_id)
    return seen


def append_bets(service: Service, caller: Caller, table_id: str, intents: Sequence[Intent]) -> list[Outcome]:
    """Return one outcome for each intent; `append_placements` lists the possible outcomes.

    Raises `Conflict` if a bet is stale and the caller came from the cache. Confirm the caller and try again.
    """
    store, operator, cache = service.store, caller.operator, _cache_of(service.store)
    grant = caller.remembered[0] if caller.remembered else None
    group = cache.groups.setdefault((operator, intents[0].debit is None), GroupCommit())
    outcomes: list[Outcome] = [too_busy(table_id)] * len(intents)
    stale, seen = list(range(len(intents))), recent_table(service, operator, table_id, intents[0].bet.round)
    # A session's player usually has limits. Reading them costs less than a first attempt that is bound to be stale.
    if caller.session and (known := (operator, caller.session.player_id)) not in cache.protections:
        (cache.protections[known],) = read_protections(store, operator, [caller.session.player_id]).values()
    for _ in attempts():
        placements = []
        for bet, idempotency, debit, refusal in map(intents.__getitem__, stale):
            protection = cache.protections.get((operator, bet.player_id), UNPROTECTED)
            decision = refusal or _decide(seen, bet, protection)
            placements.append(Placement(bet, idempotency, decision, seen, protection, grant, debit))
        appended = group.submit(placements, partial(_append, store))
        # One thread appends for the whole group. Each must later confirm on the server that took the write.
        store.pin_to(operator, appended[0][1])
        results = {index: result for index, (result, _) in zip(stale, appended, strict=True)}
        stale = [index for index, result in results.items() if isinstance(result, Conflict)]
        for index in results.keys() - stale:
            outcomes[index] = Placed(seen.opened_line, it) if isinstance(it := results[index], Record) else it
        if not stale:
            break
        seen = recent_table(service, operator, table_id, None)
        found = read_protections(store, operator, [intents[index].bet.player_id for index in stale])
        cache.protections |= {(operator, player_id): each for player_id, each in found.items()}
        if grant:
            raise Conflict
    return outcomes


def _decide(seen: Snapshot, bet: BetPlaced, protection: Protection) -> Acceptance | Refusal:
    try:
        require_beacon_unknown(seen)
        return accept_bet(seen.table, bet, protection, seen.is_suspended, seen.now, seen.days)
    except Refusal as refusal:
        return refusal


def _append(store: Store, placements: list[Placement]) -> list[_Appended]:
    results, pin = append_placements(store, placements), store.pin_of(placements[0].seen.operator)
    return [(result, pin) for result in results]
