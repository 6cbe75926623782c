"""Each currency's cap on adjustments, and the amounts that reports list as large."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from sabot.app.contention import attempts
from sabot.app.operators.house import commit_once
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.approvals import exceeds
from sabot.house.events import ThresholdsSet
from sabot.house.idempotency import Idempotency
from sabot.store.derived.house import guard_thresholds, read_settings
from sabot.store.log.append import Append, Conflict
from sabot.store.log.idempotency import recall


def list_thresholds(service: Service, caller: Caller) -> list[ThresholdsSet]:
    return read_settings(service.store, caller.operator, "thresholds", ThresholdsSet)


def set_thresholds(
    service: Service,
    caller: Caller,
    currency: str,
    changes: Mapping[str, int | None],
    reason: str,
    idempotency: Idempotency | None,
    grant: Callable[[Append], str] | None = None,
) -> None:
    """Change what is named. One admin can set or lower the cap, but raising it takes a `grant`."""
    for _ in attempts():
        if recall(service.store, caller.operator, idempotency) is not None:
            return
        before = guard_thresholds(service.store, append := service.append_for(caller, idempotency), currency)
        after = replace(before, **changes)
        if not grant and exceeds(after.adjustment_cap, before.adjustment_cap):
            detail = "a second admin must approve a higher cap, or none"
            raise Refusal(
                Code.APPROVAL_NEEDED,
                detail,
                "adjustment_cap",
                amount=before.adjustment_cap or 0,
                currency=currency,
            )
        event = replace(after, by=caller.key_id, reason=reason, approval=grant(append) if grant else None)
        with suppress(Conflict):
            commit_once(append, *([event] if grant or after != before else []))
            return
    raise Refusal(Code.TABLE_BUSY, "other calls keep changing the thresholds; try again")
