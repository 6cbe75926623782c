"""Deposits, withdrawals and balances."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.house.events import CashierEvent, MoneyDeposited
from sabot.house.idempotency import Idempotency
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.house import guard_protection, read_protections
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Spliced
from sabot.table.protection import require_admitted


def append_transfer(store: Store, operator: str, generation: str, transfer: CashierEvent) -> bytes:
    """Append a cashier event. Raises `Conflict` if the player's protection changes meanwhile."""
    append = Append(store, operator, generation, Idempotency.from_logged(transfer.request))
    remote = Refusal(
        Code.WRONG_WALLET_MODE, "this operator's money is in its remote wallet, so move it there"
    )
    append.expect(append.keys.house, "remote", "", remote)
    if isinstance(transfer, MoneyDeposited):
        protection = read_protections(store, operator, [transfer.player_id])[transfer.player_id]
        require_admitted(protection, store.now_ms(operator))
        guard_protection(append, transfer.player_id, protection)
    append.event(CASHIER, transfer)
    append.remember()
    return append.commit()[0]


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
