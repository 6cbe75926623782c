"""Deposits, withdrawals and balances."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.house.events import FOR_A_REMOTE_WALLET, Adjustment, CashierEvent, MoneyDeposited
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, decode_line
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.house import guard_protection, read_protections
from sabot.store.derived.indexes import index_adjustment
from sabot.store.derived.transactions import Transactions
from sabot.store.derived.usage import guard_days, read_days
from sabot.store.keyspace import Keys
from sabot.store.log.append import SEQ, Append, Conflict, Repeat, Spliced
from sabot.store.log.idempotency import recall
from sabot.store.log.streams import Stream
from sabot.table.days import DAY_MS, Days
from sabot.table.protection import Allowance, allowances_on, require_admitted


def move_money(store: Store, operator: str, generation: str, event: CashierEvent) -> int:
    """Deposit or withdraw, and return the new balance. A duplicate request gets the same balance."""

    def decide(append: Append) -> CashierEvent:
        if isinstance(event, MoneyDeposited):
            _add_deposit(store, append, event)
        return event

    return append_transfer(
        store, operator, generation, Idempotency.from_logged(event.request), decide
    ).balance


def append_transfer(
    store: Store,
    operator: str,
    generation: str,
    idempotency: Idempotency,
    decide: Callable[[Append], CashierEvent],
) -> Record:
    """Append the event that `decide` returns. That function adds its guards, and runs again after a conflict."""
    remote = Refusal(
        Code.WRONG_WALLET_MODE, "this operator's money is in its remote wallet, so move it there"
    )
    while True:
        try:
            event = decide(append := Append(store, operator, generation, idempotency))
            append.expect(append.keys.house, "remote", "1" * isinstance(event, FOR_A_REMOTE_WALLET), remote)
            append.event(CASHIER, event)
            if isinstance(event, Adjustment):
                index_adjustment(append, event)
                append.write("HSET", append.keys.last_adjustment, "seq", SEQ)
            append.remember()
            return decode_line(append.commit()[-1])
        except Conflict:
            continue
        except (Repeat, Refusal):
            if (seq := recall(store, operator, idempotency)) is None:
                raise
            return Stream(store, operator, CASHIER).record(seq)


def _add_deposit(store: Store, append: Append, deposit: MoneyDeposited) -> None:
    operator, player_id = append.keys.operator, deposit.player_id
    protection = read_protections(store, operator, [player_id])[player_id]
    days, now = read_days(store, operator), store.now_ms(operator)
    require_admitted(protection, now)
    guard_protection(append, player_id, protection, now)
    guard_days(append, days)
    append.expect_before(days.same_day_until(now))
    if allowances := allowances_on(("deposit",), deposit.currency, protection, days, now):
        # Read before the sums, so that the append conflicts if another deposit comes in between.
        account, entry = append.keys.accounts(player_id), f"{deposit.currency}:entry"
        append.expect(account, entry, (store.of(operator).hget(account, entry) or b"").decode())
    for each in allowances:
        if read_deposited(store, operator, player_id, each, days) + deposit.amount > each.most:
            raise each.refusal(days, now)


def read_deposited(store: Store, operator: str, player_id: str, allowance: Allowance, days: Days) -> int:
    """Sum the log's own deposits, so that those of a version without deposit limits count too."""
    period = ((allowance.days.start - 1) * DAY_MS, (allowance.days.stop + 1) * DAY_MS)
    return sum(
        each.event.amount
        for each in Transactions(store, operator).read(f"player {player_id}", period, None, -1, False)
        if isinstance(each.event, MoneyDeposited)
        and each.event.currency == allowance.name.currency
        and days.of(each.at) in allowance.days
    )


def read_balances(store: Store, operator: str, player_id: str) -> dict[str, int]:
    keys = Keys(operator)
    reading = store.of(operator).pipeline().hgetall(keys.accounts(player_id))
    fields, is_expected = reading.sismember(keys.expected, keys.accounts(player_id)).execute()
    currencies = sorted({name.partition(b":")[0] for name in fields})
    # Each currency has three fields.
    if len(fields) != 3 * len(currencies) or (is_expected and not fields):
        raise RebuildNeeded(operator, f"accounts:{player_id}")
    return {currency.decode(): int(fields[currency + b":balance"]) for currency in currencies}


class Balance(NamedTuple):
    currency: str
    amount: int | None
    # Higher for a later balance: the account's entry, or for a remote wallet the time.
    order: int


def latest_balances(
    store: Store, operator: str, player_ids: Sequence[str], is_remote: bool
) -> list[list[Balance]]:
    """Return each player's balances in one round trip. For a remote wallet, only what it has said lately."""
    keys, reading = Keys(operator), store.of(operator).pipeline(transaction=False)
    if is_remote:
        said = store.of(operator).mget(list(map(keys.wallet_balance, player_ids))) if player_ids else []
        return [[msgspec.json.decode(each, type=Balance)] if each else [] for each in said]
    for player_id in player_ids:
        reading.hgetall(keys.accounts(player_id))
    return [
        [
            Balance(name[:-8].decode(), int(amount), int(fields.get(name[:-8] + b":entry", 0)))
            for name, amount in fields.items()
            if name.endswith(b":balance")
        ]
        for fields in reading.execute()
    ]


def keep_wallet_balance(append: Append, player_id: str, currency: str, amount: int) -> None:
    """Keep it just long enough for the player's page to be told."""
    balance = Spliced(f'["{currency}",{amount},', "at", 0, "]")
    append.write("SET", append.keys.wallet_balance(player_id), balance, "EX", "60")
