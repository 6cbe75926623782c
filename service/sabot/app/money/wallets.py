"""An operator's remote wallet: setting it up, and calling it."""

from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from sabot.app.operators.house import commit_once, exponent_of
from sabot.app.quotas import Quotas, this_thread
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.house.events import LogResumed, WalletConfigured
from sabot.house.idempotency import Idempotency
from sabot.log.streams import CASHIER
from sabot.remote import wallet as protocol
from sabot.remote.outbound import Unreachable, resolve
from sabot.store.derived.house import read_setting, read_wallet
from sabot.store.log.streams import Stream

# Limits on the wallet calls that one process has open: in total, for one operator, and for one player. They stop a
# dead wallet from taking every thread. Balances have a smaller quota of their own, so they never displace a bet.
MAX_CALLS = 640
OPERATOR_CALLS = 128
PLAYER_CALLS = 4
MAX_BALANCE_CALLS, OPERATOR_BALANCE_CALLS = 256, 64

_calls = Quotas(Code.WALLET_UNAVAILABLE, "calls waiting for the wallet")
_balance_calls = Quotas(Code.WALLET_UNAVAILABLE, "balances waiting for the wallet")
_load_key = lru_cache(maxsize=1000)(protocol.load_private_key)


def require_reachable(service: Service, url: str) -> None:
    try:
        resolve(url, service.settings.allowed_networks)
    except Unreachable as error:
        raise invalid("url", str(error)) from None


def configure(
    service: Service, caller: Caller, settings: dict[str, Any], idempotency: Idempotency | None
) -> WalletConfigured:
    """Set or change the operator's wallet.

    The first call switches the operator to a remote wallet permanently. Later calls keep the signing key, unless the
    master secret that sealed the key is lost.
    """
    store, operator = service.store, caller.operator
    if "?" in settings["url"]:
        raise invalid("url", "must have no query, since each call's path is added to it")
    require_reachable(service, settings["url"])
    before = read_setting(store, operator, "wallet", WalletConfigured)
    append = service.append_for(caller, idempotency)
    if before is None:
        used = Refusal(
            Code.WRONG_WALLET_MODE,
            "money has passed through this operator's own cashier; create another operator",
        )
        size = (cashier := Stream(store, operator, CASHIER)).size()
        is_unused = all(isinstance(each.event, LogResumed) for each in cashier.records(0, size))
        append.expect_size(CASHIER, size if is_unused else 0, used)
    if before and not service.has_lost(before.sealed_key.partition(".")[0]):
        public_key, sealed_key = before.public_key, before.sealed_key
    else:
        private = protocol.new_private_key()
        public_key = protocol.public_pem(_load_key(private))
        sealed_key = service.secrets.seal(operator, private.decode())
    commit_once(
        append, WalletConfigured(public_key=public_key, sealed_key=sealed_key, by=caller.key_id, **settings)
    )
    return read_wallet(store, operator)


def client_for(service: Service, operator: str, wallet: WalletConfigured) -> protocol.WalletClient:
    key = _load_key(service.secrets.unseal(operator, wallet.sealed_key).encode())
    return protocol.WalletClient(wallet.url, key, service.settings.allowed_networks, wallet.signature_header)


def acquire_call(caller: Caller) -> AbstractContextManager[None]:
    return _calls.acquire(caller.quotas(MAX_CALLS, OPERATOR_CALLS, PLAYER_CALLS))


def call_about(
    service: Service,
    operator: str,
    wallet: WalletConfigured,
    debit: w.DebitRequested,
    call: w.Call,
    amount: int,
) -> protocol.Answer:
    """Send a bet, win or rollback. The wallet sees each bet as its own round, which the win or rollback closes."""
    fields: dict[str, object] = {
        "token": service.secrets.unseal(operator, debit.sealed_token),
        "supplier_user": debit.player_id,
        "game_code": debit.table,
        "transaction_uuid": w.transaction_id(debit.bet, call),
        "round": f"{debit.round}-{debit.bet}",
        "round_closed": call != "bet",
    }
    if call != "bet":
        fields["reference_transaction_uuid"] = debit.transaction
    if call != "rollback":
        units = w.to_wallet_units(amount, exponent_of(service.store, operator, debit.currency) or 0)
        fields |= {"amount": units, "currency": debit.currency, "is_free": False}
    service.store.confirm(operator)
    return client_for(service, operator, wallet).call(call, **fields)


def read_balance(service: Service, caller: Caller, player_id: str, token: str | None) -> dict[str, int]:
    operator, session = caller.operator, caller.session
    if session and session.sealed_token:
        token = service.secrets.unseal(operator, session.sealed_token)
    if not token:
        raise invalid("Wallet-Token", "is required with a remote wallet")
    with _balance_calls.acquire(caller.quotas(MAX_BALANCE_CALLS, OPERATOR_BALANCE_CALLS, PLAYER_CALLS)):
        client = client_for(service, operator, read_wallet(service.store, operator))
        this_thread.step_aside()
        answer = client.call("balance", token=token, supplier_user=player_id, game_code="sabot")
    if answer.status != protocol.OK:
        raise refusal_for(answer)
    currency = answer.currency or (session.currency if session else "")
    if session and currency != session.currency:
        raise Refusal(Code.WALLET_UNAVAILABLE, "the wallet gave a balance in another currency")
    exponent = exponent_of(service.store, operator, currency)
    balance = (
        None if exponent is None or answer.balance is None else w.from_wallet_units(answer.balance, exponent)
    )
    if balance is None:
        raise Refusal(
            Code.WALLET_UNAVAILABLE,
            "the wallet's balance is no whole number of minor units in a known currency",
        )
    return {currency: balance}


def refusal_for(answer: protocol.Answer) -> Refusal:
    if answer.status in (protocol.UNKNOWN, "RS_ERROR_TIMEOUT"):
        return Refusal(Code.WALLET_UNAVAILABLE, f"the wallet gave {answer.detail}")
    codes = {
        "RS_ERROR_NOT_ENOUGH_MONEY": Code.INSUFFICIENT_FUNDS,
        "RS_ERROR_LIMIT_REACHED": Code.PLAYER_LIMIT_REACHED,
    }
    return Refusal(codes.get(answer.status, Code.WALLET_REFUSED), f"the wallet answered {answer.status}")
