"""An operator's remote wallet: setting it up, calling it, and looking into what it is owed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from sabot.app.house import commit_once, exponent_of
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.house.events import WalletConfigured
from sabot.house.retries import Retry
from sabot.log.streams import CASHIER
from sabot.remote import wallet as protocol
from sabot.remote.outbound import Unreachable, resolve
from sabot.store.append import Append, Conflict
from sabot.store.bets import read_bets
from sabot.store.house import read_setting, read_wallet
from sabot.store.outbox import Attempts, Outbox, Transfer
from sabot.store.streams import Stream

# Calls that one process has open to one operator's wallet. So a dead wallet cannot take every thread.
MAX_CALLS = 64

_calls: dict[str, threading.BoundedSemaphore] = {}
_load_key = lru_cache(maxsize=1000)(protocol.load_private_key)


class Reconciled(NamedTuple):
    at: int
    seq: int
    call: w.Call
    transaction: str
    bet: str
    player_id: str | None
    currency: str | None
    amount: int | None
    status: str


def require_reachable(service: Service, url: str) -> None:
    try:
        resolve(url, service.settings.allowed_networks)
    except Unreachable as error:
        raise invalid("url", str(error)) from None


def configure(
    service: Service, caller: Caller, settings: dict[str, Any], retry: Retry | None
) -> WalletConfigured:
    """The first call makes the operator a remote-wallet one for good. Its signing key then stays the same."""
    store, operator = service.store, caller.operator
    require_reachable(service, settings["url"])
    before, append = read_setting(store, operator, "wallet", WalletConfigured), Append(store, operator, retry)
    if before is None:
        used = Refusal(
            Code.WRONG_WALLET_MODE,
            "money has passed through this operator's own cashier; create another operator",
        )
        append.expect_missing(append.keys.stream(CASHIER), used)
    if before and not service.has_lost(before.sealed_key.partition(".")[0]):
        public_key, sealed_key = before.public_key, before.sealed_key
    else:
        private = protocol.new_private_key()
        public_key, sealed_key = (
            protocol.public_pem(_load_key(private)),
            service.vault.seal(operator, private.decode()),
        )
    commit_once(
        append, WalletConfigured(public_key=public_key, sealed_key=sealed_key, by=caller.key_id, **settings)
    )
    return read_wallet(store, operator)


def client_for(service: Service, operator: str, wallet: WalletConfigured) -> protocol.WalletClient:
    key = _load_key(service.vault.unseal(operator, wallet.sealed_key).encode())
    return protocol.WalletClient(wallet.url, key, service.settings.allowed_networks, wallet.signature_header)


@contextmanager
def a_turn(operator: str) -> Iterator[None]:
    calls = _calls.setdefault(operator, threading.BoundedSemaphore(MAX_CALLS))
    if not calls.acquire(blocking=False):
        raise Refusal(Code.WALLET_UNAVAILABLE, "the wallet has too many calls waiting")
    try:
        yield
    finally:
        calls.release()


def call_about(
    service: Service,
    operator: str,
    wallet: WalletConfigured,
    debit: w.DebitRequested,
    call: w.Call,
    amount: int,
) -> protocol.Answer:
    """Each bet is a round of its own to the wallet, so that its win or rollback can close it."""
    fields: dict[str, object] = {
        "token": service.vault.unseal(operator, debit.sealed_token),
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
    return client_for(service, operator, wallet).call(call, **fields)


def read_balance(service: Service, caller: Caller, player_id: str, token: str | None) -> dict[str, int]:
    operator, session = caller.operator, caller.session
    if session and session.sealed_token:
        token = service.vault.unseal(operator, session.sealed_token)
    if not token:
        raise invalid("Wallet-Token", "is required with a remote wallet")
    with a_turn(operator):
        client = client_for(service, operator, read_wallet(service.store, operator))
        answer = client.call("balance", token=token, supplier_user=player_id, game_code="sabot")
    if answer.status != protocol.OK:
        raise refusal_for(answer)
    currency = answer.currency or (session.currency if session else "")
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


def list_transfers(
    service: Service, caller: Caller, only_stuck: bool, after: str | None, limit: int
) -> tuple[list[Transfer], str | None]:
    owed = (
        each
        for each in Outbox(service.store, caller.operator).owed(after)
        if each.attempts.stuck or not only_stuck
    )
    found = list(islice(owed, limit + 1))
    return found[:limit], found[limit - 1].debit.bet if len(found) > limit else None


def retry_transfer(service: Service, caller: Caller, bet: str) -> Transfer:
    outbox = Outbox(service.store, caller.operator)
    transfer = outbox.read(bet)
    if transfer is None or transfer.owed is None:
        raise Refusal(Code.BET_NOT_FOUND, f"nothing is owed to the wallet for bet {bet}", "bet")
    transfer.attempts = Attempts(last_error=transfer.attempts.last_error)
    with suppress(Conflict):
        outbox.reschedule(transfer, transfer.attempts, 0)
    return transfer


def reconcile(
    service: Service, caller: Caller, period: tuple[int, int], after: int, limit: int
) -> tuple[list[Reconciled], int | None]:
    """Every transaction that was begun in the period, with how it stands now."""
    store, cashier = service.store, Stream(service.store, caller.operator, CASHIER)
    outbox, rows = Outbox(store, caller.operator), list[Reconciled]()
    for record in cashier.records(max(after, cashier.size_before(period[0])), cashier.size_before(period[1])):
        if len(rows) == limit:
            return rows, record.seq - 1
        event = record.event
        if isinstance(event, w.DebitRequested):
            waiting = (transfer := outbox.read(event.bet)) and transfer.state == "requested"
            status = (
                "pending"
                if waiting
                else "done"
                if read_bets(store, caller.operator, [event.bet])
                else "aborted"
            )
            rows.append(
                Reconciled(
                    record.at,
                    record.seq,
                    "bet",
                    event.transaction,
                    event.bet,
                    event.player_id,
                    event.currency,
                    event.amount,
                    status,
                )
            )
        elif isinstance(event, w.CreditQueued):
            money = (event.player_id, event.currency, event.amount)
            rows.append(
                Reconciled(
                    record.at,
                    record.seq,
                    event.call,
                    event.transaction,
                    event.bet,
                    *money,
                    _status(outbox, event.bet),
                )
            )
        elif isinstance(event, w.DebitAborted) and event.rollback:
            rows.append(
                Reconciled(
                    record.at,
                    record.seq,
                    "rollback",
                    event.rollback,
                    event.bet,
                    None,
                    None,
                    None,
                    _status(outbox, event.bet),
                )
            )
    return rows, None


def _status(outbox: Outbox, bet: str) -> str:
    transfer = outbox.read(bet)
    return "done" if transfer is None else "stuck" if transfer.attempts.stuck else "pending"
