"""An operator's currencies, its time zone, the links on its table page, and the suspension of all its play."""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from sabot.app.contention import attempts
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.event import Event
from sabot.house.currencies import EXPONENTS
from sabot.house.events import CurrencyAdded, PageConfigured, PlayResumed, PlaySuspended, TimeZoneSet
from sabot.house.idempotency import Idempotency
from sabot.log.times import parse_zone
from sabot.store.connection import Store
from sabot.store.derived import house
from sabot.store.derived.tables import IDEMPOTENCY_SECONDS
from sabot.store.derived.usage import guard_days, read_days
from sabot.store.log.append import Append, Conflict, Repeat
from sabot.table.days import move_to

MAX_CURRENCIES = 200
MAX_OFFSETS = 1000
# A change that names a time must be logged this soon after it was decided, or it is decided again.
DECISION_MS = 2000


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
    service: Service,
    caller: Caller,
    currency: str,
    exponent: int,
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> None:
    known = list_currencies(service, caller)
    if currency.upper() in EXPONENTS:
        raise invalid("currency", "is an ISO 4217 currency")
    if currency not in known and len(known) >= len(EXPONENTS) + MAX_CURRENCIES:
        raise Refusal(Code.TOO_MANY, f"the operator has {MAX_CURRENCIES} currencies of its own")
    append = service.append_for(caller, idempotency)
    exists = Refusal(Code.CURRENCY_EXISTS, f"{currency} exists, and its exponent cannot change", "currency")
    append.expect(append.keys.house, f"currency:{currency}", "", exists)
    commit_once(append, CurrencyAdded(currency, exponent, caller.key_id, reason))


def switch_play(
    service: Service, caller: Caller, suspended: bool, reason: str | None, idempotency: Idempotency | None
) -> None:
    """Suspend or resume play. A suspension stops new bets and rounds; rounds in progress are dealt and paid."""
    event = (PlaySuspended if suspended else PlayResumed)(caller.key_id, reason)
    events = [] if house.is_suspended(service.store, caller.operator) == suspended else [event]
    commit_once(service.append_for(caller, idempotency), *events)


def set_time_zone(
    service: Service, caller: Caller, name: str, reason: str | None, idempotency: Idempotency | None
) -> None:
    """Count days in this zone, from a moment after the change. No event can then be counted in two zones."""
    store, operator = service.store, caller.operator
    for _ in attempts():
        before, starts_at = read_days(store, operator), store.now_ms(operator) + DECISION_MS
        after = move_to(before, name, parse_zone(name), starts_at)
        if len(after.offsets) > MAX_OFFSETS:
            raise Refusal(
                Code.TOO_MANY, f"the operator's days would have more than {MAX_OFFSETS} changes of offset"
            )
        guard_days(append := service.append_for(caller, idempotency), before)
        append.expect_before(starts_at)
        with suppress(Conflict):
            commit_once(append, TimeZoneSet(name, after.offsets, caller.key_id, reason))
            return
    raise Refusal(Code.TABLE_BUSY, "other calls keep changing the time zone; try again")


def read_page(store: Store, operator: str) -> PageConfigured:
    return house.read_setting(store, operator, "page", PageConfigured) or PageConfigured("")


def configure_page(
    service: Service, caller: Caller, changes: dict[str, Any], idempotency: Idempotency | None
) -> None:
    page = replace(read_page(service.store, caller.operator), by=caller.key_id, **{"reason": None} | changes)
    commit_once(service.append_for(caller, idempotency), page)
