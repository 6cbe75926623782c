"""What each player has staked and been paid on each of the operator's days. Limits apply to these."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from sabot import canonical
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
from sabot.table.days import DAY_MS, UTC_DAYS, Days
from sabot.table.protection import Allowance

# Enough for the longest month in any time zone.
_KEPT_DAYS = 32


@lru_cache(maxsize=1024)
def decode_days(stored: bytes | None) -> Days:
    return msgspec.json.decode(stored, type=Days) if stored else UTC_DAYS


def read_days(store: Store, operator: str) -> Days:
    return decode_days(store.of(operator).hget(Keys(operator).house, "days"))


@lru_cache(maxsize=1024)
def days_version(days: Days) -> str:
    """Short, because every append of bets sends it."""
    return canonical.digest(days)[:16] if days.offsets else ""


def guard_days(append: Append, days: Days) -> None:
    append.expect(append.keys.house, "days_version", days_version(days))


def _terms(keys: Keys, player_id: str, allowance: Allowance) -> list[tuple[str, str, int]]:
    account = f"{player_id} {allowance.name.currency}"
    return [
        (keys.usage(day), f"{account} {what}", sign)
        for day in allowance.days
        for what, sign in allowance.terms
    ]


def guard_allowances(
    append: Append, player_id: str, allowances: Iterable[Allowance], amount: int, days: Days, now: int
) -> None:
    """Refuse the part unless every allowance has room for `amount`."""
    for each in allowances:
        append.expect_sum(_terms(append.keys, player_id, each), each.most - amount, each.refusal(days, now))


def read_used(store: Store, operator: str, player_id: str, allowance: Allowance) -> int:
    terms, reading = (
        _terms(Keys(operator), player_id, allowance),
        store.of(operator).pipeline(transaction=False),
    )
    for key, field, _ in terms:
        reading.hget(key, field)
    return sum(sign * int(value or 0) for (_, _, sign), value in zip(terms, reading.execute(), strict=True))


def is_outdated(keys: Keys, key: str, now: int) -> bool:
    """Whether `key` holds the totals of a day that no limit looks back to."""
    start, _, day = key.rpartition(":")
    return f"{start}:0" == keys.usage(0) and int(day) <= now // DAY_MS - _KEPT_DAYS


def delete_outdated(store: Store, operator: str) -> None:
    """The totals have no expiry, because a moment's step of Redis's clock would then start every limit afresh."""
    last = store.now_ms(operator) // DAY_MS - _KEPT_DAYS
    store.of(operator).unlink(*map(Keys(operator).usage, range(last - _KEPT_DAYS, last + 1)))
