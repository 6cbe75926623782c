"""Deposits, withdrawals and balances."""

from sabot.app.money import wallets
from sabot.app.service import Caller, Service
from sabot.house.events import CashierEvent
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record
from sabot.store.derived.accounts import move_money, read_balances
from sabot.store.derived.transactions import Transactions, cursor_of
from sabot.store.log.freeze import require_generation


def transfer(
    service: Service,
    caller: Caller,
    kind: type[CashierEvent],
    player_id: str,
    currency: str,
    amount: int,
    key: str,
) -> int:
    """Deposit or withdraw, and return the new balance. A duplicate request gets the same balance."""
    idempotency = Idempotency.of(key, [kind.type, player_id, currency, amount], player_id)
    event = kind(player_id, currency, amount, idempotency.logged, caller.key_id)
    return move_money(service.store, caller.operator, caller.standing.generation, event)


def balances(
    service: Service, caller: Caller, player_id: str, wallet_token: str | None = None
) -> dict[str, int]:
    if caller.standing.has_wallet:
        return wallets.read_balance(service, caller, player_id, wallet_token)
    stored = read_balances(service.store, caller.operator, player_id)
    return {caller.session.currency: stored.get(caller.session.currency, 0)} if caller.session else stored


def list_transactions(
    service: Service,
    caller: Caller,
    owner: str,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
    newest_first: bool,
) -> tuple[list[Record], str | None]:
    """List the cashier's transactions of an owner, such as `player ann`. See `Transactions.read`."""
    found = Transactions(service.store, caller.operator).read(
        owner, period_ms, after, limit + 1, newest_first
    )
    require_generation(service.store, caller.operator, caller.standing.generation)
    return found[:limit], cursor_of(found[limit - 1]) if len(found) > limit else None
