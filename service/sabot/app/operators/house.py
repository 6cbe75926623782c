"""An operator's currencies, the suspension of all its play, and the protection of its players."""

from collections.abc import Callable
from contextlib import suppress

from sabot.app.contention import attempts
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.event import Event
from sabot.house.currencies import EXPONENTS
from sabot.house.events import CurrencyAdded, PlayResumed, PlaySuspended, ProtectionChanged
from sabot.house.idempotency import Idempotency
from sabot.store.connection import Store
from sabot.store.derived import house
from sabot.store.derived.tables import IDEMPOTENCY_SECONDS
from sabot.store.log.append import Append, Conflict, Repeat
from sabot.store.log.idempotency import recall
from sabot.table.protection import Protection

MAX_CURRENCIES = 200


def commit_once(append: Append, *events: Event) -> None:
    """Append events to the house stream. A duplicate request appends nothing."""
    house.add_to_house(append, events).remember(IDEMPOTENCY_SECONDS)
    with suppress(Repeat):
        append.commit()


def exponent_of(store: Store, operator: str, currency: str) -> int | None:
    if currency in EXPONENTS:
        return EXPONENTS[currency]
    added = house.read_setting(store, operator, f"currency:{currency}", CurrencyAdded)
    return added.exponent if added else None


def list_currencies(service: Service, caller: Caller) -> dict[str, int]:
    added = house.read_settings(service.store, caller.operator, "currency", CurrencyAdded)
    return dict(sorted((EXPONENTS | {each.currency: each.exponent for each in added}).items()))


def add_currency(
    service: Service, caller: Caller, currency: str, exponent: int, idempotency: Idempotency | None
) -> None:
    known = list_currencies(service, caller)
    if currency.upper() in EXPONENTS:
        raise invalid("currency", "is an ISO 4217 currency")
    if currency not in known and len(known) >= len(EXPONENTS) + MAX_CURRENCIES:
        raise Refusal(Code.TOO_MANY, f"the operator has {MAX_CURRENCIES} currencies of its own")
    append = service.append_for(caller, idempotency)
    exists = Refusal(Code.CURRENCY_EXISTS, f"{currency} exists, and its exponent cannot change", "currency")
    append.expect(append.keys.house, f"currency:{currency}", "", exists)
    commit_once(append, CurrencyAdded(currency, exponent, caller.key_id))


def switch_play(
    service: Service, caller: Caller, suspended: bool, reason: str | None, idempotency: Idempotency | None
) -> None:
    """Suspend or resume play. A suspension stops new bets and rounds; rounds in progress are dealt and paid."""
    event = (PlaySuspended if suspended else PlayResumed)(caller.key_id, reason)
    events = [] if house.is_suspended(service.store, caller.operator) == suspended else [event]
    commit_once(service.append_for(caller, idempotency), *events)


def read_protection(service: Service, caller: Caller, player_id: str) -> Protection:
    return house.read_protections(service.store, caller.operator, [player_id])[player_id]


def change_protection(
    service: Service,
    caller: Caller,
    player_id: str,
    change: Callable[[Protection], Protection],
    reason: str | None,
    idempotency: Idempotency | None,
) -> Protection:
    for _ in attempts():
        before = read_protection(service, caller, player_id)
        append = service.append_for(caller, idempotency)
        if recall(service.store, caller.operator, idempotency) is not None:
            return before
        house.guard_protection(append, player_id, before)
        after = change(before)
        events = (
            [ProtectionChanged(player_id, before, after, caller.key_id, reason)] if after != before else []
        )
        with suppress(Conflict):
            commit_once(append, *events)
            return after
    raise Refusal(Code.TABLE_BUSY, "other calls keep changing this player; try again")
