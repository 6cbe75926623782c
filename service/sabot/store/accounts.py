"""Deposits, withdrawals and balances."""

from sabot.errors import Code, Refusal
from sabot.house.events import MoneyDeposited, Transfer
from sabot.house.protection import require_admitted
from sabot.house.retries import Retry
from sabot.log.streams import CASHIER
from sabot.store.append import Append
from sabot.store.connection import Store
from sabot.store.house import guard_protection, read_protections
from sabot.store.keyspace import Keys


def append_transfer(store: Store, operator: str, transfer: Transfer) -> bytes:
    """Raises `Conflict` if the player's protection changes under it."""
    append = Append(store, operator, Retry.from_logged(transfer.request))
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
    fields = store.of(operator).hgetall(Keys(operator).accounts(player_id))
    return {
        name.decode().removesuffix(":balance"): int(value)
        for name, value in sorted(fields.items())
        if name.endswith(b":balance")
    }


def all_accounts(store: Store, operator: str) -> dict[tuple[str, ...], tuple[int, int]]:
    """Each account's last entry and balance, by player and currency."""
    prefix, accounts = Keys(operator).accounts(""), {}
    for key in store.of(operator).scan_iter(prefix + "*", count=10_000):
        fields = {name.decode(): value for name, value in store.of(operator).hgetall(key).items()}
        for currency in {name.partition(":")[0] for name in fields}:
            point = (int(fields.get(f"{currency}:entry", 0)), int(fields.get(f"{currency}:balance", 0)))
            accounts[key.decode().removeprefix(prefix), currency] = point
    return dict(accounts.items())
