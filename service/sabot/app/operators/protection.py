"""Reading and changing a player's protection."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sabot.app.contention import attempts
from sabot.app.operators.house import DECISION_MS, commit_once
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.events import ProtectionChanged
from sabot.house.idempotency import Idempotency
from sabot.store.derived.accounts import read_deposited
from sabot.store.derived.house import guard_protection, read_protections
from sabot.store.derived.usage import read_days, read_used
from sabot.store.log.append import Append, Conflict
from sabot.store.log.idempotency import recall
from sabot.store.unlogged.sessions import count_today
from sabot.table.days import Days
from sabot.table.protection import PLAYER, Allowance, Protection, allowances

# Every auditor reads the whole house stream, so a session may not fill it. An exclusion that adds an hour or more is
# never refused.
OWN_CHANGES_A_DAY = 100
_HOUR_MS = 3_600_000

# Takes the protection and the time.
Change = Callable[[Protection, int], Protection]


class ProtectionView(NamedTuple):
    protection: Protection
    days: Days
    now: int
    # Each limit in force, and how much of it is used.
    used: list[tuple[Allowance, int]]


def read_protection(service: Service, caller: Caller, player_id: str) -> ProtectionView:
    store, operator = service.store, caller.operator
    protection = read_protections(store, operator, [player_id])[player_id]
    days, now = read_days(store, operator), store.now_ms(operator)

    def used(allowance: Allowance) -> int:
        if allowance.name.kind == "deposit":
            return read_deposited(store, operator, player_id, allowance, days)
        return read_used(store, operator, player_id, allowance)

    return ProtectionView(
        protection, days, now, [(each, used(each)) for each in allowances(protection, days, now)]
    )


def change_protection(
    service: Service,
    caller: Caller,
    player_id: str,
    change: Change,
    reason: str | None,
    idempotency: Idempotency | None,
    grant: Callable[[Append], str] | None = None,
) -> Protection:
    """`grant` adds a second admin's approval to the append, and returns its id."""
    store, operator, by = service.store, caller.operator, PLAYER if caller.session else caller.key_id
    for _ in attempts():
        before, now = read_protections(store, operator, [player_id])[player_id], store.now_ms(operator)
        if recall(store, operator, idempotency) is not None:
            return before
        guard_protection(append := service.append_for(caller, idempotency), player_id, before, now)
        append.expect_before(now + DECISION_MS)
        after = change(before, now)
        approval = grant(append) if grant else None
        events = (
            [ProtectionChanged(player_id, before, after, by, reason, approval)] if after != before else []
        )
        if events and caller.session:
            _count_change(service, caller, player_id, before, after)
        with suppress(Conflict):
            commit_once(append, *events)
            return after
    raise Refusal(Code.TABLE_BUSY, "other calls keep changing this player; try again")


def _count_change(
    service: Service, caller: Caller, player_id: str, before: Protection, after: Protection
) -> None:
    is_excluding = after.own_exclusion_until >= before.own_exclusion_until + _HOUR_MS
    if (
        not is_excluding
        and count_today(service.store, caller.operator, f"changes {player_id}") > OWN_CHANGES_A_DAY
    ):
        raise Refusal(Code.TOO_MANY, f"a player may change their limits {OWN_CHANGES_A_DAY} times a day")
