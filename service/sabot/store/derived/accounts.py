"""Deposits, withdrawals and balances."""

from sabot.errors import Code, RebuildNeeded, Refusal
from sabot.house.events import CashierEvent, MoneyDeposited
from sabot.house.idempotency import Idempotency
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.house import guard_protection, read_protections
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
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
