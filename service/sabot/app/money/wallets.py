"""An operator's remote wallet: setting it up, and calling it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from sabot import canonical
from sabot.app.operators.house import commit_once, exponent_of
from sabot.app.quotas import Quotas, this_thread
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.house.events import LogResumed, WalletConfigured
from sabot.house.idempotency import Idempotency
from sabot.ids import MAX_INTEGER
from sabot.log.streams import CASHIER
from sabot.remote import wallet as protocol
from sabot.remote.dialects import DIALECTS
from sabot.remote.outbound import Unreachable, resolve
from sabot.store.derived.house import read_setting, read_wallet
from sabot.store.derived.tables import list_table_ids
from sabot.store.log.append import Append
from sabot.store.log.streams import Stream
from sabot.table.solo import game_of

# Limits on the wallet calls that one process has open: in total, for one operator, and for one player. They stop a
# dead wallet from taking every thread. Balances have a smaller quota of their own, so they never displace a bet.
MAX_CALLS = 640
OPERATOR_CALLS = 128
PLAYER_CALLS = 4
MAX_BALANCE_CALLS, OPERATOR_BALANCE_CALLS = 256, 64

_CHANGE_ATTEMPTS = 8

_calls = Quotas(Code.WALLET_UNAVAILABLE, "calls waiting for the wallet")
_balance_calls = Quotas(Code.WALLET_UNAVAILABLE, "balances waiting for the wallet")
_load_key = lru_cache(maxsize=1000)(protocol.load_private_key)


class _Raced(Exception):
    """The wallet's settings changed after they were read."""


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

    def configured(append: Append, before: WalletConfigured | None) -> WalletConfigured:
        if before is None:
            _expect_unused_cashier(append, Stream(store, operator, CASHIER))
        if before and _can_unseal(service, before.sealed_key):
            public_key, sealed_key = before.public_key, before.sealed_key
        else:
            public_key, sealed_key = _new_key(service, operator)
        after = WalletConfigured(public_key=public_key, sealed_key=sealed_key, by=caller.key_id, **settings)
        if before and _can_unseal(service, before.next_sealed_key):
            return replace(
                after, next_public_key=before.next_public_key, next_sealed_key=before.next_sealed_key
            )
        return after

    return _change(service, caller, idempotency, configured)


def prepare_key(service: Service, caller: Caller, reason: str | None = None) -> WalletConfigured:
    """Make the next signing key, unless one is waiting already."""

    def prepared(_: Append, before: WalletConfigured | None) -> WalletConfigured:
        before = before or read_wallet(service.store, caller.operator)
        if _can_unseal(service, before.next_sealed_key):
            return before
        public_key, sealed_key = _new_key(service, caller.operator)
        return replace(
            before, next_public_key=public_key, next_sealed_key=sealed_key, by=caller.key_id, reason=reason
        )

    return _change(service, caller, None, prepared)


def rotate_key(
    service: Service, caller: Caller, public_key: str, reason: str | None = None
) -> WalletConfigured:
    """Sign with the prepared key from now on. The caller names that key, so a repeat cannot rotate twice."""

    def rotated(_: Append, before: WalletConfigured | None) -> WalletConfigured:
        before = before or read_wallet(service.store, caller.operator)
        if public_key.split() == before.public_key.split():
            return before
        public, sealed = before.next_public_key or "", before.next_sealed_key or ""
        if public_key.split() != public.split() or not _can_unseal(service, sealed):
            raise invalid("public_key", "must be the next_public_key that POST /v1/wallet/next-key returns")
        without_next = replace(before, next_public_key=None, next_sealed_key=None)
        return replace(without_next, public_key=public, sealed_key=sealed, by=caller.key_id, reason=reason)

    return _change(service, caller, None, rotated)


def _change(
    service: Service,
    caller: Caller,
    idempotency: Idempotency | None,
    decide: Callable[[Append, WalletConfigured | None], WalletConfigured],
) -> WalletConfigured:
    """Log the settings that `decide` returns. It runs again after a race, so an old key never comes back."""
    for _ in range(_CHANGE_ATTEMPTS):
        before = read_setting(service.store, caller.operator, "wallet", WalletConfigured)
        append = service.append_for(caller, idempotency)
        append.expect(
            append.keys.house, "wallet", canonical.encode(before).decode() if before else "", _Raced()
        )
        with suppress(_Raced):
            if (after := decide(append, before)) is not before:
                commit_once(append, after)
            return read_wallet(service.store, caller.operator)
    raise Refusal(Code.WALLET_UNAVAILABLE, "others keep changing the wallet's settings; try again")


def _expect_unused_cashier(append: Append, cashier: Stream) -> None:
    used = Refusal(
        Code.WRONG_WALLET_MODE,
        "money has passed through this operator's own cashier; create another operator",
    )
    size = cashier.size()
    is_unused = all(isinstance(each.event, LogResumed) for each in cashier.records(0, size))
    append.expect_size(CASHIER, size if is_unused else 0, used)


def _new_key(service: Service, operator: str) -> tuple[str, str]:
    private = protocol.new_private_key()
    return protocol.public_pem(_load_key(private)), service.secrets.seal(operator, private.decode())


def _can_unseal(service: Service, sealed: str | None) -> bool:
    return bool(sealed and not service.has_lost(sealed.partition(".")[0]))


def client_for(service: Service, operator: str, wallet: WalletConfigured) -> protocol.WalletClient:
    key, settings = _load_key(service.secrets.unseal(operator, wallet.sealed_key).encode()), service.settings
    return protocol.WalletClient(
        wallet.url,
        key,
        settings.allowed_networks,
        wallet.signature_header,
        DIALECTS[wallet.protocol],
        settings.outbound_proxy,
    )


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
        "game_code": game_of(debit.table),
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
    return client_for(service, operator, wallet).call(call, debit.player_id, **fields)


def read_balance(service: Service, caller: Caller, player_id: str, token: str | None) -> dict[str, int]:
    operator, session = caller.operator, caller.session
    if session and session.sealed_token:
        token = service.secrets.unseal(operator, session.sealed_token)
    if not token:
        raise invalid("Wallet-Token", "is required with a remote wallet")
    with _balance_calls.acquire(caller.quotas(MAX_BALANCE_CALLS, OPERATOR_BALANCE_CALLS, PLAYER_CALLS)):
        wallet = read_wallet(service.store, operator)
        # Both protocols want a game from the game list, though a balance belongs to none.
        game = next(
            iter(list_table_ids(service.store, operator, limit=1) if wallet.protocol else ()), "sabot"
        )
        client = client_for(service, operator, wallet)
        this_thread.step_aside()
        answer = client.call("balance", player_id, token=token, game_code=game)
    if answer.status != protocol.OK:
        raise refusal_for(answer)
    if wallet.protocol and answer.user not in (None, player_id):
        raise Refusal(Code.WALLET_REFUSED, "the wallet has this token for another player")
    currency = answer.currency or (session.currency if session else "")
    if session and currency != session.currency:
        raise Refusal(Code.WALLET_UNAVAILABLE, "the wallet gave a balance in another currency")
    exponent = exponent_of(service.store, operator, currency)
    if exponent is None or answer.balance is None:
        raise Refusal(Code.WALLET_UNAVAILABLE, "the wallet gave no readable balance in a known currency")
    return {currency: w.from_wallet_units(answer.balance, exponent)}


def balance_in(answer: protocol.Answer, service: Service, operator: str, currency: str) -> int | None:
    """The balance to show after a transaction, in minor units, if the wallet gave one that can be shown."""
    if answer.balance is None or answer.currency not in (None, currency):
        return None
    balance = w.from_wallet_units(answer.balance, exponent_of(service.store, operator, currency) or 0)
    return balance if 0 <= balance <= MAX_INTEGER else None


def refusal_for(answer: protocol.Answer) -> Refusal:
    if answer._replace(was_resent=False).is_unknown:
        return Refusal(Code.WALLET_UNAVAILABLE, f"the wallet gave {answer.detail}")
    codes = {
        "RS_ERROR_NOT_ENOUGH_MONEY": Code.INSUFFICIENT_FUNDS,
        "RS_ERROR_BET_LIMIT_EXCEEDED": Code.PLAYER_LIMIT_REACHED,
        "RS_ERROR_LIMIT_REACHED": Code.PLAYER_LIMIT_REACHED,
    }
    reasons = {
        "RS_ERROR_INVALID_TOKEN": "session_expired",
        "RS_ERROR_TOKEN_EXPIRED": "session_expired",
        "RS_ERROR_USER_DISABLED": "account_blocked",
    }
    detail = f"the wallet answered {answer.status}"
    if answer.status in codes:
        return Refusal(codes[answer.status], detail)
    return Refusal(Code.WALLET_REFUSED, detail, reason=reasons.get(answer.status, "other"))
